package changes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"trawl/shared"
)

func marked(pieces []Piece) (text string) {
	for _, p := range pieces {
		text += fmt.Sprintf(map[Edit]string{Same: "%s", Removed: "[-%s]", Added: "[+%s]"}[p.Edit], p.Text)
	}
	return text
}

func TestWordDiffMarksWholeWordsAndNumbers(t *testing.T) {
	for _, test := range [][3]string{
		{"The fee is 1,200.50 euros.", "The fee is 1,200.75 euros.", "The fee is [-1,200.50][+1,200.75] euros."},
		{"Ships in two days. Free.", "Ships in three weeks. Free.", "Ships in [-two days][+three weeks]. Free."},
		{"送料は無料です", "送料は有料です", "送料は[-無][+有]料です"},
		{"", "New.", "[+New.]"},
	} {
		if got := marked(Words(test[0], test[1])); got != test[2] {
			t.Errorf("got %s, want %s", got, test[2])
		}
	}
}

func TestWordDiffLosesNothingOfEitherText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		parts := []string{"a", "fee", " ", " ", ". ", "\n", "1", ",", "é", "料", "\xff"}
		for range random.IntN(400) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 200 {
		before, after := text(), text()
		var was, is strings.Builder
		for _, p := range Words(before, after) {
			if p.Edit != Added {
				was.WriteString(p.Text)
			}
			if p.Edit != Removed {
				is.WriteString(p.Text)
			}
		}
		if was.String() != before || is.String() != after {
			t.Fatalf("%q and %q came back as %q and %q", before, after, &was, &is)
		}
	}
}

func TestPercentNeedsTwoNumbersInOneCurrency(t *testing.T) {
	for changed, want := range map[string]string{
		`{"price":{"old":10,"new":7.5}}`:                                       "-25 true",
		`{"price":{"old":-10,"new":-5}}`:                                       "50 true",
		`{"price":{"old":10,"new":5},"currency":{"old":null,"new":"EUR"}}`:     "-50 true",
		`{"price":{"old":10,"new":1500},"currency":{"old":"EUR","new":"JPY"}}`: "false",
		`{"price":{"old":0,"new":5}}`:                                          "false",
		`{"price":{"old":5,"new":null}}`:                                       "false",
		`{"price":{"old":"5","new":"6"}}`:                                      "false",
	} {
		var changes map[string]shared.Change
		if err := json.Unmarshal([]byte(changed), &changes); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Percent(changes, "price")); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", changed, got, want)
		}
	}
}
