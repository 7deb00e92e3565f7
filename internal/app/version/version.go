// Package version names this build.
package version

// Number is trawl's version, in `--version` and the default User-Agent.
const Number = "0.1.0"
