// Package pdf reads the text of a PDF with PDFium, Chromium's reader. That is compiled to
// WebAssembly, so it needs no C, sees no disk, and can be stopped and bounded.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"trawl/internal/extract/file"
)

const (
	// timeLimit fits within the fetch function's timeout, even for a file that arrives at the end of its lease.
	timeLimit = 30 * time.Second
	// memoryLimit holds the largest body twice over, and is a quarter of the fetch function's memory.
	memoryLimit = 256 << 20
	wasmPage    = 64 << 10
)

// Reader reads one PDF at a time, so a process should have one Reader. It is safe for concurrent use.
type Reader struct {
	// start compiles PDFium, which takes seconds, when the first PDF is read.
	start func() (pdfium.Pool, error)
	// turn holds a token while a PDF is read.
	turn      chan struct{}
	timeLimit time.Duration
}

// NewReader returns a reader that has not started yet. It keeps the compiled code in cacheDir for the next process, unless that is empty.
func NewReader(cacheDir string) *Reader {
	start := func() (pdfium.Pool, error) {
		// Compiling leaves about 300 MB of garbage, to which the first file's memory should not be added.
		defer debug.FreeOSMemory()
		if cacheDir != "" {
			if pool, err := compileWithCache(cacheDir); err == nil {
				return pool, nil
			}
		}
		// A cache that is read-only or damaged only costs time.
		return compile(wazero.NewCompilationCache())
	}
	return &Reader{start: sync.OnceValues(start), turn: make(chan struct{}, 1), timeLimit: timeLimit}
}

func compileWithCache(dir string) (pdfium.Pool, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	return compile(cache)
}

func compile(cache wazero.CompilationCache) (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(memoryLimit / wasmPage).
		WithCloseOnContextDone(true).
		WithCompilationCache(cache)
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		RuntimeConfig: config, MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		// Left nil, this would mount the whole disk.
		FSConfig: wazero.NewFSConfig(),
	})
}

// Text implements file.PDFReader.
func (r *Reader) Text(ctx context.Context, data []byte, waitUntil time.Time) (string, error) {
	if isCutShort(data) {
		return "", &file.NoText{Reason: file.Damaged, Detail: "it ends before its last object does"}
	}
	if err := r.takeTurn(ctx, waitUntil); err != nil {
		return "", err
	}
	defer func() { <-r.turn }()
	pool, err := r.start()
	if err != nil {
		return "", fmt.Errorf("start the PDF reader: %w", err)
	}
	// Each file gets an instance of its own, so that none is affected by the one before, and the memory goes back.
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("start the PDF reader: %w", err)
	}
	end := sync.OnceFunc(func() { _ = instance.Kill() })
	defer end()
	timed, cancel := context.WithTimeout(ctx, r.timeLimit)
	defer cancel()
	defer context.AfterFunc(timed, end)()

	text, err := readText(instance, data)
	_, explained := errors.AsType[*file.NoText](err)
	switch {
	case err == nil || explained:
		return text, err
	case ctx.Err() != nil:
		return "", ctx.Err()
	case timed.Err() != nil:
		return "", &file.NoText{Reason: file.OverLimit, Detail: fmt.Sprintf("reading it took over %v", r.timeLimit)}
	}
	// PDFium stops in the same way for either cause.
	return "", &file.NoText{Reason: file.Damaged, Detail: fmt.Sprintf("the reader gave up on it, or needed over %d MB", memoryLimit>>20)}
}

func (r *Reader) takeTurn(ctx context.Context, waitUntil time.Time) error {
	var late <-chan time.Time
	if !waitUntil.IsZero() && len(r.turn) > 0 {
		late = time.After(time.Until(waitUntil))
	}
	select {
	case r.turn <- struct{}{}:
		return nil
	case <-late:
		return file.ErrBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isCutShort reports whether objects follow the last end marker, or there is none. PDFium would
// mend such a file, and what is left of its text would pass for the whole.
func isCutShort(data []byte) bool {
	end := bytes.LastIndex(data, []byte("%%EOF"))
	if end < 0 {
		// Some writers leave out the marker, but not the line before it.
		end = bytes.LastIndex(data, []byte("startxref"))
	}
	return end < 0 || bytes.Contains(data[end:], []byte(" 0 obj"))
}
