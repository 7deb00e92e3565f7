package reader

import (
	"context"
	"errors"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/file"
	"trawl/internal/state/content"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

const (
	// recordRoom leaves room below DynamoDB's 400 KB for a record's other attributes. Longer values go to the blob store.
	recordRoom = 300 << 10
	// fileRoom is less because each KB of an item is a write unit, and no query of the table was written for a file's text.
	fileRoom = 16 << 10
)

// ErrNotCollected says that an archived response lacks the bytes of a file that a rule now wants.
var ErrNotCollected = errors.New("the file was not downloaded")

// Fault is a failure of the worker itself, such as a blob store that is down. The page is not to blame, and stays queued.
type Fault struct{ error }

func (f Fault) Unwrap() error { return f.error }

func isFault(err error) bool {
	_, is := errors.AsType[Fault](err)
	return is
}

// wantsFile reports whether a rule keeps the file at a URL.
func (r *Reader) wantsFile(u weburl.URL) bool {
	wanted, _ := r.fileRules(u)
	return wanted
}

// fileRules also reports whether such a rule names the URL with match.
func (r *Reader) fileRules(u weburl.URL) (wanted, named bool) {
	for i := range r.rules {
		if rule := &r.rules[i]; rule.Preset == crawl.PresetFile && rule.Match.Matches(u.Target()) {
			wanted, named = true, named || rule.Match != nil
		}
	}
	return wanted, named
}

// takeFile keeps the answer's bytes if it is a file that a rule wants, and describes it to
// the rules. It returns what the answer is, or nil if no rule wants a file there.
func (r *Reader) takeFile(ctx context.Context, a *Answer, page *extract.Response) (*file.Kind, error) {
	wanted, named := r.fileRules(a.URL)
	if !wanted {
		return nil, nil
	}
	kind := file.Identify(a.URL, a.Header, a.Body, named)
	if !kind.IsFile {
		return &kind, nil
	}
	f, extension := &file.File{SHA256: content.Hash(a.Body), Size: len(a.Body), ContentType: kind.ContentType}, ""
	var err error
	if kind.IsPDF {
		extension = ".pdf"
		f.Text, err = r.pdfText(ctx, a, f.SHA256)
	} else {
		f.Text, f.NoText = file.PlainText(kind, a.Body, a.Header.Get("Content-Type"))
	}
	switch noText, isFiles := errors.AsType[*file.NoText](err); {
	case isFiles:
		f.NoText = noText
	case errors.Is(err, file.ErrBusy):
		return nil, ErrNoTurn
	case err != nil:
		return nil, Fault{err}
	}
	f.Stored, err = r.records.Content.PutFile(ctx, f.SHA256, extension, a.Body)
	if err != nil {
		return nil, Fault{err}
	}
	page.File = f
	if !kind.IsText {
		// Whatever its header says, no other rule may parse it as a page.
		page.Body = nil
	}
	return &kind, nil
}

// pdfText reads each PDF once. A revisit that finds the same bytes then does not start the PDF
// reader, and makes no version because a later release reads them a little differently.
func (r *Reader) pdfText(ctx context.Context, a *Answer, hash string) (string, error) {
	if text := r.records.Content.FileText(ctx, hash); text != "" {
		return text, nil
	}
	text, err := r.pdfs.Text(ctx, a.Body, a.WaitUntil)
	if err != nil {
		return "", err
	}
	if a.Mask != nil {
		// A PDF's text is compressed, so the body's mask has not seen it.
		text = string(a.Mask([]byte(text)))
	}
	return text, r.records.Content.PutFileText(ctx, hash, text)
}

// noteFileProblems adds what went wrong with a file to the results of the rules that want it.
func (r *Reader) noteFileProblems(a *Answer, kind *file.Kind, f *file.File, result *extract.Result) {
	for i := range result.Rules {
		fit := &result.Rules[i]
		if r.rules[fit.Rule].Preset != crawl.PresetFile || fit.Gone {
			continue
		}
		note := func(reason, detail string) {
			if fit.Problems == nil {
				fit.Problems = map[string]int{}
			}
			fit.Problems[reason]++
			fit.Details = append(fit.Details, detail)
		}
		if f == nil {
			if a.Explain {
				note("no file", "preset: file keeps nothing here, because "+kind.Instead())
			}
			continue
		}
		if f.NoText != nil && f.NoText.Reason != file.OtherFormat {
			note(string(f.NoText.Reason), "the file is kept, but has no text: "+f.NoText.Error())
		}
		if a.Masked {
			note("secret in a file", "the file repeats one of the crawl's secrets, which is masked in the copy that is kept")
		}
	}
}

// shrink moves the values that are too long for a record's item to the blob store, so that a result holds none either.
func (r *Reader) shrink(ctx context.Context, rule int, sighting *records.Sighting) (err error) {
	room := recordRoom
	if r.rules[rule].Preset == crawl.PresetFile {
		room = fileRoom
	}
	sighting.Fields, err = r.records.Content.Shrink(ctx, sighting.Fields, room)
	if err != nil {
		return Fault{err}
	}
	return nil
}
