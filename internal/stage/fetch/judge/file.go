package judge

import (
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/file"
	"trawl/internal/state/frontier"
)

// LookAtFile is Look for a URL at which a rule wants a file. Any bytes have a hash and a size,
// so only what they are can tell a new edition from an error that was sent as a 200.
func (r *Rules) LookAtFile(request *frontier.Request, body []byte, found *extract.Result, before *frontier.Yield, kind *file.Kind) Look {
	l := r.Look(request, body, found, before)
	switch {
	case !kind.IsText:
		// What looks like a title among a file's bytes is chance.
		l.headline, l.words = 0, 0
	case kind.IsFile && kind.IsHTML:
		// It may be a notice like any other page, and is compared with its neighbours in the same way.
		l.vouched = false
	}
	was, _ := decode(before.Shape)
	typeWas, typeNow := r.fileType(&was), r.fileType(&l.shape)
	hadFile := typeWas != 0
	message := kind.IsText && len(body) <= maxNoticeBytes && was.body != l.body
	switch {
	case l.gone || l.fault != "":
	// A download's landing page sends the browser on to the file.
	case !kind.IsFile && !hadFile && found.Refresh != nil:
	case !kind.IsFile && (hadFile || kind.Promised), hadFile && message && (kind.PromisedBinary || typeNow != typeWas):
		l.fault, l.detail = frontier.ReasonErrorPage, "a file was expected, but "+kind.Instead()
	}
	return l
}

// fileType returns the hash of the content type of the file in a shape, or zero if it has none under these rules.
func (r *Rules) fileType(s *shape) byte {
	for i, rule := range r.rules {
		if rule.Preset != crawl.PresetFile || s.rules != r.digest {
			continue
		}
		field := slices.IndexFunc(rule.Fields, func(f crawl.Field) bool { return f.Name == crawl.FileContentType })
		if at := r.offsets[i] + field; field >= 0 && at < len(s.fields) && s.fields[at] != 0 {
			return s.fields[at]
		}
	}
	return 0
}
