// Package static makes a plain `go install` yield a static binary on Linux, where
// Go links to the C library whenever it finds a C compiler. A main package imports
// it for that effect, from a Linux-only file that also says `//go:debug netdns=go`.
//
// Linking needs libc.a. Where that is not installed, build with CGO_ENABLED=0.
package static
