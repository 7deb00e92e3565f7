package regex

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestAllAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	letters := []string{"a", "b", "A", " ", "\n", "é", "\xff"}
	for _, pattern := range []string{``, `a`, `a*`, `(a)|(b)`, `^a`, `(?m)^(.)`, `\b(\w)`, `\B`, `a$`, `(?im)^a*$`, `\b|b+`, `^\Qa`, `é?`} {
		re, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 400 {
			text := ""
			for range r.IntN(10) {
				text += letters[r.IntN(len(letters))]
			}
			if i == 200 {
				re.instructions = maxUninterrupted // From here on, searches are of the kind that can stop.
			}
			if got, want := slices.Collect(re.All(t.Context(), text)), re.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", pattern, text, got, want)
			}
		}
	}
}
