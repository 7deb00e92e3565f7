package crawl

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
)

func TestPatternMatchesAPathAsTypedOrAsRequested(t *testing.T) {
	for _, c := range []struct {
		pattern, target string
		want            bool
	}{
		{"^/café/", "/caf%C3%A9/1", true}, {"^/café/", "/caf%c3%a9/50%-off", true}, {"^/caf%C3%A9/", "/caf%C3%A9/1", true},
		{"q=чай$", "/?q=%D1%87%D0%B0%D0%B9", true}, {"^/a b", "/a%20b", true}, {"^/café/", "/cafe/%41", false},
	} {
		if got := NewPattern(regexp.MustCompile(c.pattern)).Matches(c.target); got != c.want {
			t.Errorf("%s on %s: got %v", c.pattern, c.target, got)
		}
	}
}

func TestPatternIsSpelledAsItsExpressionSoThatStoredDigestsHold(t *testing.T) {
	spell := func(values ...any) string {
		text, err := json.Marshal(values)
		return fmt.Sprint(values...) + fmt.Sprint(string(text), err)
	}
	for _, re := range []*regexp.Regexp{regexp.MustCompile(`^/café/<\d+>&`), nil} {
		if got, want := spell(NewPattern(re), []*Pattern{NewPattern(re)}, 1), spell(re, []*regexp.Regexp{re}, 1); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
