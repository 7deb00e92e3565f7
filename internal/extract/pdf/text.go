package pdf

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"trawl/internal/extract/file"
)

// readText returns the text of all the pages or of none, with an empty line between two pages.
func readText(reader pdfium.Pdfium, data []byte) (string, error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword):
		return "", &file.NoText{Reason: file.Encrypted, Detail: "it needs a password"}
	case errors.Is(err, pdferrors.ErrSecurity):
		return "", &file.NoText{Reason: file.Encrypted, Detail: "it needs a certificate or a plug-in"}
	case errors.Is(err, pdferrors.ErrFormat), errors.Is(err, pdferrors.ErrFile):
		return "", &file.NoText{Reason: file.Damaged, Detail: "its structure cannot be read"}
	case err != nil:
		return "", err
	}
	pages, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return "", err
	}
	var all strings.Builder
	for index := range pages.PageCount {
		text, err := pageText(reader, opened.Document, index)
		if errors.Is(err, pdferrors.ErrPage) {
			return "", &file.NoText{Reason: file.Damaged, Detail: fmt.Sprintf("page %d cannot be read", index+1)}
		}
		if err != nil {
			return "", err
		}
		if text != "" && all.Len() > 0 {
			all.WriteString("\n\n")
		}
		all.WriteString(text)
		if all.Len() > file.MaxText {
			return "", file.TooLong()
		}
	}
	if all.Len() == 0 {
		return "", &file.NoText{Reason: file.ImageOnly, Detail: "no page has any text, as in a scan; trawl does no OCR"}
	}
	return all.String(), nil
}

// pageText does not use the library's GetPageText, which makes a call into WebAssembly for each character.
func pageText(reader pdfium.Pdfium, document references.FPDF_DOCUMENT, index int) (string, error) {
	// Loading a page by its index closes the one before.
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: index}}
	loaded, err := reader.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	characters, err := reader.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	text, err := reader.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: max(0, characters.Count)})
	if err != nil {
		return "", err
	}
	_, err = reader.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return tidy(text.Text), err
}

// tidy leaves a line of text for each line of the page, which is what a diff compares.
func tidy(text string) string {
	// PDFium puts one of these two in place of a hyphen that ends a line, and of that line's end.
	text = strings.NewReplacer("\uFFFE", "-\n", "\x02", "-\n").Replace(text)
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
