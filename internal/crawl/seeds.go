package crawl

import (
	"fmt"
	"strings"
)

// seedsPerBlock is the most seeds that a list keeps in memory.
const seedsPerBlock = 1024

// Seeds is a list of seeds in order. All but its last thousand or so wait in a temporary file, so a list of millions takes little
// memory, and an edit of its source can't shift it under a running crawl. Once it is filled, it is safe for concurrent use.
// A nil list is empty.
type Seeds struct {
	spilled spill
	last    []Seed
	// lateValues holds, by position, the values of seeds that were first listed without any.
	lateValues map[int]map[string]string

	starts  []string
	origins map[string]bool
	posts   []Seed
}

// SeedsOf returns a list of a few seeds, all in memory.
func SeedsOf(seeds ...Seed) *Seeds {
	list := &Seeds{}
	for _, seed := range seeds {
		list.note(seed)
	}
	list.last = seeds
	return list
}

// Append adds a seed at the end.
func (s *Seeds) Append(seed Seed) error {
	if len(s.last) == seedsPerBlock {
		if err := s.spilled.write(s.last); err != nil {
			return fmt.Errorf("a long list of seeds needs room in the folder for temporary files: %w", err)
		}
		s.last = nil
	}
	s.note(seed)
	s.last = append(s.last, seed)
	return nil
}

// note keeps what every worker needs at its start, so that only claim has to read the list again.
func (s *Seeds) note(seed Seed) {
	if origin := originOf(seed.URL); !s.origins[origin] {
		if s.origins == nil {
			s.origins = map[string]bool{}
		}
		start := strings.Clone(seed.URL)
		s.origins[originOf(start)] = true
		s.starts = append(s.starts, start)
	}
	if seed.Body != "" {
		s.posts = append(s.posts, seed)
	}
}

// originOf cuts a URL, as weburl spells it, before its path.
func originOf(url string) string {
	_, afterScheme, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(afterScheme, "/")
	return url[:len(url)-len(afterScheme)+len(host)]
}

// SetValues gives the seed at a position the values that it carries.
func (s *Seeds) SetValues(position int, values map[string]string) {
	if s.lateValues == nil {
		s.lateValues = map[int]map[string]string{}
	}
	s.lateValues[position] = values
}

// Len returns the number of seeds.
func (s *Seeds) Len() int {
	if s == nil {
		return 0
	}
	return s.spilled.blocks()*seedsPerBlock + len(s.last)
}

// Starts returns the URL of the first seed on each origin.
func (s *Seeds) Starts() []string {
	if s == nil {
		return nil
	}
	return s.starts
}

// Posts returns the seeds that have a body.
func (s *Seeds) Posts() []Seed {
	if s == nil {
		return nil
	}
	return s.posts
}

// Slice returns the seeds from one position up to another, or to the end of the list.
func (s *Seeds) Slice(from, to int) ([]Seed, error) {
	var seeds []Seed
	for to = min(to, s.Len()); from+len(seeds) < to; {
		next := from + len(seeds)
		block, first, err := s.blockAt(next)
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, block[next-first:min(len(block), to-first)]...)
	}
	for i := range seeds {
		if values, ok := s.lateValues[from+i]; ok {
			seeds[i].Carry = values
		}
	}
	return seeds, nil
}

// blockAt returns the block that holds a position, and the position of the block's first seed.
func (s *Seeds) blockAt(position int) (block []Seed, first int, err error) {
	index := min(position/seedsPerBlock, s.spilled.blocks())
	if index == s.spilled.blocks() {
		return s.last, index * seedsPerBlock, nil
	}
	if block, err = s.spilled.read(index); err != nil {
		return nil, 0, fmt.Errorf("read the seeds back from their temporary file: %w", err)
	}
	return block, index * seedsPerBlock, nil
}

// Each calls visit with every seed in order.
func (s *Seeds) Each(visit func(Seed)) error {
	for from := 0; from < s.Len(); from += seedsPerBlock {
		seeds, err := s.Slice(from, from+seedsPerBlock)
		if err != nil {
			return err
		}
		for _, seed := range seeds {
			visit(seed)
		}
	}
	return nil
}
