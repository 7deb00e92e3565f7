// Package app holds what every entry point shares. The packages beneath it
// assemble the pipeline for one place each: a command, or a Lambda function.
package app

const (
	// Version is what `trawl --version` prints.
	Version = "0.2.0"
	// Software names this build in the default User-Agent and in archives.
	Software = "trawl/" + Version
)
