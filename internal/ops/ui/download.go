package ui

import (
	"errors"
	"mime"
	"net/http"

	"trawl/internal/crawl"
	"trawl/internal/ops/export"
)

const csvSuffix = ".csv"

// download is a CSV file on its way to the browser.
type download struct {
	w http.ResponseWriter
	// finish flushes the rows. It is nil until the file has a header.
	finish func() error
	sent   bool
}

func (d *download) Write(data []byte) (int, error) {
	d.sent = true
	return d.w.Write(data)
}

// table starts a file of plain rows.
func (d *download) table(header ...string) export.Writer[[]string] {
	rows := export.TableCSV(d, header...)
	d.finish = rows.Close
	return rows
}

// records starts a file with the columns of `trawl export`, for one type or for all.
func (d *download) records(c *crawl.Crawl, recordType string) export.Sink {
	var types []string
	if recordType != "" {
		types = []string{recordType}
	}
	rows := export.CSV(d, export.Columns(c, types), true)
	d.finish = rows.Close
	return rows
}

func (s *Server) serveCSV(w http.ResponseWriter, r *http.Request, v view) {
	snap, err := s.snapshot(r.Context())
	if err != nil {
		http.Error(w, "the crawl can't be read: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": snap.Crawl.Name + "-" + v.name + csvSuffix}))
	if r.Method == http.MethodHead {
		return
	}
	out := &download{w: w}
	err = v.csv(r.Context(), newRequest(r, v, snap, s.config), out)
	if err == nil {
		err = out.finish()
	}
	if err == nil {
		return
	}
	if out.sent {
		// Only a broken connection tells the browser that the file is not whole.
		panic(http.ErrAbortHandler)
	}
	status := http.StatusServiceUnavailable
	if _, ok := errors.AsType[refusal](err); ok {
		status = http.StatusBadRequest
	}
	w.Header().Del("Content-Disposition")
	http.Error(w, err.Error(), status)
}
