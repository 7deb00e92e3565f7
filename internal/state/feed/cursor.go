package feed

import (
	"errors"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/port/stamp"
)

// Cursor is a place in the feed, as text that needs no quoting. The empty one is before the oldest event that is kept.
//
// It holds a place in each region's log, since a region that was cut off delivers its hints late:
//
//	c1_START ,REGION.HINT.READ :HINT.CHECKED.ENTRIES ... ,REGION... without the spaces
type Cursor string

// cursorPrefix tells a cursor from a word, and from one of a later format.
const cursorPrefix = "c1_"

// At is the place before the events that were stored at t or later.
func At(t stamp.Time) Cursor { return Cursor(cursorPrefix + timeKey(t)) }

// Since is a place before all events whose last_changed is t or later. Some earlier ones follow it too.
func Since(t stamp.Time) Cursor { return At(t.Add(-dateMargin)) }

// ErrCursor is text that no feed has given out.
var ErrCursor = errors.New("that is not a cursor of the change feed; pass the whole \"cursor\" value of an event")

// Check returns ErrCursor if the cursor can't be read.
func (c Cursor) Check() error {
	_, err := c.parse()
	return err
}

// places is a parsed Cursor.
type places struct {
	// start is the place in the log of any region that is not in regions. It is zero after the first Read.
	start   stamp.Time
	regions map[string]*place
}

// place is how far one region's log has been read.
type place struct {
	// key is a hint's name or a timeKey. All that sorts before it has been read.
	key string
	// read counts that hint's entries that have been read. Zero is all of them.
	read int
	// stragglers are the hints that were passed while some of their versions were not stored.
	stragglers []*straggler
}

// straggler is a hint whose writer was slow, or has died. It is looked at again at doubling ages.
type straggler struct {
	name string
	// checked is the hint's age in seconds at the last look.
	checked int
	// entries has a bit for each entry that is still awaited.
	entries big.Int
}

var cursorSyntax = regexp.MustCompile(`^` + cursorPrefix + `[0-9a-z]{9}(,[\w-]+\.[0-9a-z]{9}([\w-]{6})?\.\d{1,4}(:[0-9a-z]{9}[\w-]{6}\.\d{1,9}\.[0-9a-zA-Z]{1,200})*)*$`)

func (c Cursor) parse() (*places, error) {
	if c != "" && !cursorSyntax.MatchString(string(c)) {
		return nil, ErrCursor
	}
	parts := strings.Split(strings.TrimPrefix(string(c), cursorPrefix), ",")
	p := &places{start: timeOf(parts[0]), regions: map[string]*place{}}
	// The syntax has been checked, so every number below can be read.
	for _, part := range parts[1:] {
		items := strings.Split(part, ":")
		words := strings.Split(items[0], ".")
		at := &place{key: words[1]}
		at.read, _ = strconv.Atoi(words[2])
		p.regions[words[0]] = at
		for _, item := range items[1:] {
			words := strings.Split(item, ".")
			s := &straggler{name: words[0]}
			s.checked, _ = strconv.Atoi(words[1])
			s.entries.SetString(words[2], big.MaxBase)
			at.stragglers = append(at.stragglers, s)
		}
	}
	return p, nil
}

// cursor spells the places. Where ceilings has a key for a region, its place is no later than that.
func (p *places) cursor(ceilings map[string]string) Cursor {
	var text strings.Builder
	text.WriteString(cursorPrefix + timeKey(p.start))
	for _, region := range slices.Sorted(maps.Keys(p.regions)) {
		at := *p.regions[region]
		if ceiling, ok := ceilings[region]; ok && at.key > ceiling {
			at.key, at.read = ceiling, 0
		}
		text.WriteString("," + region + "." + at.key + "." + strconv.Itoa(at.read))
		for _, s := range at.stragglers {
			if s.entries.Sign() != 0 {
				text.WriteString(":" + s.name + "." + strconv.Itoa(s.checked) + "." + s.entries.Text(big.MaxBase))
			}
		}
	}
	return Cursor(text.String())
}

// await notes that an entry of a hint of this age in seconds is not stored yet.
func (p *place) await(name string, age, entry int) {
	i := slices.IndexFunc(p.stragglers, func(s *straggler) bool { return s.name == name })
	if i < 0 {
		i = len(p.stragglers)
		p.stragglers = append(p.stragglers, &straggler{name: name, checked: age})
	}
	p.stragglers[i].entries.SetBit(&p.stragglers[i].entries, entry, 1)
}
