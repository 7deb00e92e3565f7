package crawl

import (
	"bytes"
	"compress/flate"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io"
	"os"
)

// spill keeps blocks of seeds in a temporary file. They are compressed, since a Lambda function has only 512 MB for such files.
type spill struct {
	file *os.File
	// ends holds the offset after each block.
	ends []int64
}

func (s *spill) blocks() int { return len(s.ends) }

// start returns the offset of a block, or of the file's end for the block that comes next.
func (s *spill) start(index int) int64 {
	if index == 0 {
		return 0
	}
	return s.ends[index-1]
}

func (s *spill) write(block []Seed) (err error) {
	if s.file == nil {
		if s.file, err = namelessFile(); err != nil {
			return err
		}
	}
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.BestSpeed) // The level is valid.
	if err := errors.Join(gob.NewEncoder(compressor).Encode(block), compressor.Close()); err != nil {
		return err
	}
	size, err := s.file.Write(packed.Bytes())
	if err != nil {
		return err
	}
	s.ends = append(s.ends, s.start(s.blocks())+int64(size))
	return nil
}

func (s *spill) read(index int) (block []Seed, err error) {
	packed := io.NewSectionReader(s.file, s.start(index), s.ends[index]-s.start(index))
	err = gob.NewDecoder(flate.NewReader(packed)).Decode(&block)
	return block, err
}

// namelessFile returns a temporary file that is already deleted, so that not even a killed process leaves it behind.
// It is opened through a Root because Windows can then delete it while it is open.
func namelessFile() (*os.File, error) {
	folder, err := os.OpenRoot(os.TempDir())
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	name := "trawl-seeds-" + rand.Text()
	file, err := folder.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return file, folder.Remove(name)
}
