//go:debug netdns=go

// Command lookup uses the parts of the standard library that link to C.
package main

import (
	"fmt"
	"log"
	"net"
	"os/user"

	_ "trawl/internal/static"
)

func main() {
	if _, err := net.LookupHost("localhost"); err != nil {
		log.Fatal(err)
	}
	me, err := user.Current()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(me.Uid)
}
