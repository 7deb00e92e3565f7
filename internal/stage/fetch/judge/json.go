package judge

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/state/frontier"
)

// holdsNoJSON reports whether a body is empty, markup or plain words. Anything with a brace or a bracket may be JSON in a wrapper.
func holdsNoJSON(body []byte) bool {
	return bytes.HasPrefix(body, []byte("<")) || !bytes.ContainsAny(body, "{[") && !json.Valid(body)
}

// continuesParent reports whether a page differs from the one that linked to it only in its query, as a listing's next page does.
func continuesParent(request *frontier.Request) bool {
	own, _, _ := strings.Cut(request.URL, "?")
	parent, _, _ := strings.Cut(request.Parent, "?")
	return own == parent
}

// wantsJSON reports whether the page can only have been meant as JSON. A rule without match also
// meets a crawl's HTML pages, so it takes more than such a rule to say so.
func (r *Rules) wantsJSON(request *frontier.Request, found *extract.Result, kindBefore uint8) bool {
	followsOnlyJSON := r.follow != nil && !slices.ContainsFunc(r.follow, func(f crawl.Follow) bool {
		return !readsBodyJSON(f.Source) && (f.Each == nil || !readsBodyJSON(*f.Each))
	})
	if followsOnlyJSON && continuesParent(request) && len(found.Rules) == 0 {
		return true
	}
	meant := request.Cursor || followsOnlyJSON || (request.Seed || continuesParent(request)) && len(found.Links) == 0
	for _, fit := range found.Rules {
		rule := &r.rules[fit.Rule]
		isJSON := slices.ContainsFunc(rule.AllFields(), func(f crawl.Field) bool { return len(f.Sources) > 0 && readsBodyJSON(f.Sources[0]) })
		if rule.Each != nil {
			isJSON = readsBodyJSON(*rule.Each)
		}
		if isJSON && (meant || rule.Match != nil || int(kindBefore) == fit.Rule+1) {
			return true
		}
	}
	return false
}

// wantsCSV is wantsJSON for rows. A count may run into an empty page, which is the end of its listing.
func (r *Rules) wantsCSV(request *frontier.Request, found *extract.Result, kindBefore uint8) bool {
	meant := request.Seed && len(found.Links) == 0
	return !request.Progress.Counted && slices.ContainsFunc(found.Rules, func(fit extract.RuleResult) bool {
		rule := &r.rules[fit.Rule]
		return rule.Each != nil && rule.Each.CSV && (meant || request.Cursor || rule.Match != nil || int(kindBefore) == fit.Rule+1)
	})
}

func readsBodyJSON(s crawl.Source) bool { return s.JSON != "" && s.CSS == "" && s.XPath == "" }

// readsOnlyJSON reports whether a field can have a value only if the body is JSON of the right form.
func readsOnlyJSON(field *crawl.Field) bool {
	return len(field.Sources) > 0 && !slices.ContainsFunc(field.Sources, func(s crawl.Source) bool { return !readsBodyJSON(s) })
}

// troubleWords are what an API's message says of a failure, and not of a listing that has ended.
func troubleWords() []string {
	return []string{
		"rate limit", "too many", "throttl", "quota", "busy", "try again", "try later", "retry", "slow down", "unavailable", "maintenance",
		"timeout", "timed out", "unauthor", "forbidden", "denied", "expired", "went wrong", "exception", "error", "fail",
	}
}

var (
	// faultName matches the members in which APIs name a failure, such as errorCode, and messageName those that hold any news.
	faultName   = regexp.MustCompile(`^(err(or)?_?(code|no|type|id)?|exception|fault)$`)
	messageName = regexp.MustCompile(`^(status|detail|reason|(err(or)?|status)?_?(message|msg|description))$`)
	// codeName matches the members that may repeat an HTTP status, and failedCode the values that are no answer about the request's items.
	codeName   = regexp.MustCompile(`^(code|status|(status|http)_?(code|status))$`)
	failedCode = regexp.MustCompile(`(?i)^"?(40[138]|429|50[0-4]|error|fail(ed|ure)?)"?$`)
)

// isJSONError reports whether a body is a JSON object that reports a failure: by an "error",
// by a flag such as "success", by a status, or in the words of its message.
func isJSONError(body []byte) bool {
	var answer map[string]json.RawMessage
	if len(body) > maxNoticeBytes || !bytes.HasPrefix(body, []byte("{")) || json.Unmarshal(body, &answer) != nil {
		return false
	}
	// An answer that has a list, even an empty one, is the API at work unless it plainly says otherwise.
	hasList := bytes.Contains(body, []byte("["))
	for name, raw := range answer {
		name, value := strings.ToLower(name), strings.ToLower(string(raw))
		says := !slices.Contains([]string{"", "null", "false", "0", `"0"`, `""`, "[]", "{}"}, value)
		isTrouble := slices.ContainsFunc(troubleWords(), func(word string) bool { return strings.Contains(value, word) })
		switch {
		case (name == "error" || name == "errors") && says,
			(name == "success" || name == "ok") && value == "false",
			codeName.MatchString(name) && failedCode.MatchString(value),
			!hasList && (faultName.MatchString(name) && says || messageName.MatchString(name) && isTrouble):
			return true
		}
	}
	return false
}
