package tree

import (
	"strings"

	"golang.org/x/net/html"
)

// ImageSource returns the address of an img element's picture, or "". A script that loads
// pictures lazily keeps the address in a data attribute, and leaves a placeholder in src.
func ImageSource(img *html.Node) string {
	for _, name := range [...]string{
		"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-original-src", "data-echo", "data-srcset", "data-lazy-srcset",
		"src", "srcset",
	} {
		for _, a := range img.Attr {
			address := strings.TrimSpace(a.Val)
			// Some scripts fill in a template such as "mug_{width}x.jpg".
			if a.Key != name || address == "" || strings.HasPrefix(address, "data:") || name != "src" && (strings.Contains(address, "{") || !strings.ContainsAny(address, "./")) {
				continue
			}
			if strings.HasSuffix(name, "srcset") {
				return strings.TrimSuffix(strings.Fields(address)[0], ",")
			}
			return address
		}
	}
	return ""
}
