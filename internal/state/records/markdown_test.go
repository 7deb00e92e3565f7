package records

import "testing"

func TestTableThatOnlyLostItsPaddingIsTheSameValue(t *testing.T) {
	const padded = `"Sizes\n\n| a    | b   |\n|------|----:|\n| long |     |\n| c    | - 1 |"`
	for _, c := range []struct {
		before, after string
		same          bool
	}{
		{padded, `"Sizes\n\n| a | b |\n|---|--:|\n| long |  |\n| c | - 1 |"`, true},
		{`["> | abc |\n> |:---:|"]`, `["> | abc |\n> |:-:|"]`, true},
		{padded, `"Sizes\n\n| a | b |\n|---|--:|\n| long | 2 |\n| c | - 1 |"`, false},
		{padded, `"Sizes\n\n| a | b |\n|---|--:|\n| long |  |\n| c | -- 1 |"`, false},
		{padded, `"Sizes\n\n| a | b |\n|---|---|\n| long |  |\n| c | - 1 |"`, false},
		{`"no  | table"`, `"no | table"`, false},
	} {
		if got := sameValue([]byte(c.before), []byte(c.after)); got != c.same {
			t.Errorf("sameValue(%s, %s) = %v", c.before, c.after, got)
		}
	}
}
