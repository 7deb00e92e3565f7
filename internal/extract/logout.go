package extract

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
	"trawl/internal/web/weburl"
)

// maxLabelNodes is how many nodes of a link are looked at. A logout link holds only a word and perhaps an icon.
const maxLabelNodes = 12

// logoutWords is indexed by the first byte of each word. A space stands for any separators, or none.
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
	// The words may be in several elements.
	label, parts := make([]byte, 0, 64), 0
	for n, seen := link, 0; n != nil && seen < maxLabelNodes; n, seen = tree.Next(n, link, true), seen+1 {
		if n.Type == html.TextNode {
			if mentionsLogout(n.Data) {
				return true
			}
			if text := strings.TrimSpace(n.Data); len(label)+len(text) < cap(label) && text != "" {
				label, parts = append(append(label, text...), ' '), parts+1
			}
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
	return parts > 1 && mentionsLogout(string(label))
}

// IsLogout reports whether a path ends in a word for logging out alone, as "/sign_out" and "/logout.php" do.
func IsLogout(u weburl.URL) bool {
	name, _, _ := strings.Cut(path.Base(u.Path()), ".")
	return name != "" && slices.ContainsFunc(logoutWords[name[0]|0x20], func(word string) bool {
		return wordLength(name, word) == len(name)
	})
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
				if wordLength(text[i:], word) > 0 && (!isLower(previous|0x20) || isLower(previous)) {
					return true
				}
			}
		}
		previous = text[i]
	}
	return false
}

// wordLength returns the length of the word at the start of text, or zero if text does not start with that whole word.
func wordLength(text, word string) int {
	at := 0
	for i := range len(word) {
		switch {
		case at == len(text):
			return 0
		case word[i] == ' ':
			at = len(text) - len(strings.TrimLeft(text[at:], " -_\t\r\n\u00a0"))
		case text[at] == word[i] || isLower(word[i]) && text[at]|0x20 == word[i]:
			at++
		default:
			return 0
		}
	}
	if at < len(text) && isLower(text[at]) {
		return 0
	}
	return at
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
