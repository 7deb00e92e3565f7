package seedfile

import (
	"regexp"
	"strings"
)

var (
	listMarker = regexp.MustCompile(`^([-*•]|\d+[.)])\s+`)
	nextURL    = regexp.MustCompile(`(?i)[,;|\s]+(https?://)`)
)

// readLines reads a file that has one URL a line.
func (f *file) readLines(text *window) {
	number, urls, separated, headed := 0, 0, 0, false
	for line := range text.lines() {
		number++
		line = bareLine(line)
		if line == "" || isURLHeading(line) {
			headed = headed || line != ""
			continue
		}
		for _, one := range splitURLs(line) {
			f.add(number, one, nil)
			urls++
			if strings.ContainsAny(one, ",;|") {
				separated++
			}
		}
	}
	if urls > 1 && separated == urls && !headed {
		f.warnings = append(f.warnings, f.name+`: every line has a "," ";" or "|", read as part of its URL; if these are columns, add a first row that names them, one as url`)
	}
}

// bareLine removes what people put around a URL: a comment, a bullet, quotes.
func bareLine(line string) string {
	line = trim(line)
	if strings.HasPrefix(line, "#") || strings.Trim(line, ",;|\" \t") == "" {
		return ""
	}
	if strings.ContainsAny(line, " \t") {
		line = listMarker.ReplaceAllString(withoutComment(line), "")
	}
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"<", ">"}, {"“", "”"}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(line, quotes[0]); ok {
			inner, ok = strings.CutSuffix(strings.TrimRight(inner, ",;"), quotes[1])
			if ok {
				return trim(strings.ReplaceAll(inner, `""`, `"`))
			}
		}
	}
	return line
}

func withoutComment(text string) string {
	for _, mark := range []string{" #", "\t#"} {
		text, _, _ = strings.Cut(text, mark)
	}
	return trim(text)
}

// splitURLs separates URLs that share a line. Within a query only a space does
// so, because a parameter may well hold a list of URLs.
func splitURLs(line string) []string {
	if strings.Count(line, "://") < 2 {
		return []string{line}
	}
	var urls []string
	start, scanned, inQuery := 0, 0, false
	for _, at := range nextURL.FindAllStringSubmatchIndex(line, -1) {
		inQuery = inQuery || strings.Contains(line[scanned:at[0]], "?")
		scanned = at[0]
		if !inQuery || strings.ContainsAny(line[at[0]:at[2]], " \t") {
			urls = append(urls, line[start:at[0]])
			start, inQuery = at[2], false
		}
	}
	return append(urls, line[start:])
}
