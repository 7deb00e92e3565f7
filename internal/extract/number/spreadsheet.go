package number

import (
	"errors"
	"regexp"
	"strings"
)

// ErrSpreadsheet refuses the text that a spreadsheet saves in place of a formula's result.
var ErrSpreadsheet = errors.New("a spreadsheet's error, not a number")

// spreadsheetError matches Excel's #DIV/0!, #N/A and the like, and LibreOffice's Err:502, in
// the languages that they are translated to. It leaves alone a rank such as "#5" or "#No. 5".
var spreadsheetError = regexp.MustCompile(`(?i)#[¡¿]?\pL[\pL_ .]*/0(?:!|\s*$)|^\s*#[¡¿]?\pL[\pL_/.]*[!?]?\s*$|` +
	`(?:^|\PL)(?:err|erro|error|errore|erreur|fehler|fout|fel|fejl|feil|virhe|błąd|chyba|hiba|hata|ошибка|помилка|错误|錯誤|エラー|오류)\pZ*:\s*[57]\d\d\s*$`)

func isSpreadsheetError(text string) bool {
	return strings.ContainsAny(text, "#:") && spreadsheetError.MatchString(text)
}
