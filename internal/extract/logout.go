package extract

import (
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
	"trawl/internal/weburl"
)

// maxLabelNodes bounds the look inside a link: a way out is a word and perhaps an icon.
const maxLabelNodes = 8

// logoutWords is indexed by first letter. A space stands for an optional separator.
var logoutWords = [256][]string{
	'a':  {"abmelden", "abmeldung", "ausloggen", "afmelden"},
	'c':  {"cerrar sesi"},
	'd':  {"deconnexion", "déconnexion", "deconnecter", "déconnecter", "do log out"},
	'e':  {"end session"},
	'l':  {"log out", "log off", "logga ut"},
	's':  {"sign out", "sign off"},
	'u':  {"uitloggen", "user log out"},
	'w':  {"wyloguj"},
	0xD0: {"Выйти", "выйти"},
	0xE3: {"ログアウト"},
	0xE9: {"退出"},
}

// endsLogin reports whether a link's URL, or the text or attributes of its element, suggest a logout.
func endsLogin(u weburl.URL, link *html.Node) bool {
	if mentionsLogout(u.Target()) {
		return true
	}
	for n, seen := link, 0; n != nil && seen < maxLabelNodes; n, seen = tree.Next(n, link, true), seen+1 {
		if n.Type == html.TextNode && mentionsLogout(n.Data) {
			return true
		}
		for i := range n.Attr {
			switch a := &n.Attr[i]; a.Key {
			case "href", "src", "srcset", "style":
			default:
				if mentionsLogout(a.Val) || a.Key == "data-method" && strings.EqualFold(a.Val, "delete") {
					return true
				}
			}
		}
	}
	return false
}

// mentionsLogout matches whole words, so that "/blog-outdoor" and "/design-office" pass.
func mentionsLogout(text string) bool {
	previous := byte(0)
	for i := range len(text) {
		c := text[i]
		if !isLower(previous) || !isLower(c) {
			if 'A' <= c && c <= 'Z' {
				c |= 0x20
			}
			for _, word := range logoutWords[c] {
				if startsWithWord(text[i:], word) && (!isLower(previous|0x20) || isLower(previous)) {
					return true
				}
			}
		}
		previous = text[i]
	}
	return false
}

func startsWithWord(text, word string) bool {
	at := 0
	for i := range len(word) {
		switch {
		case at == len(text):
			return false
		case word[i] == ' ':
			if strings.IndexByte(" -_", text[at]) >= 0 {
				at++
			}
		case text[at] == word[i] || isLower(word[i]) && text[at]|0x20 == word[i]:
			at++
		default:
			return false
		}
	}
	return at == len(text) || !isLower(text[at])
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
