//go:build cgo && !race

package static

// #cgo LDFLAGS: -static
import "C"
