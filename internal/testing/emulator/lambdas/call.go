package lambdas

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Call is one request to AWS, as it crossed the wire.
type Call struct {
	Caller Caller
	// Service and Region are those that the request was signed for.
	Service, Region string
	// Operation is the API's name for it, such as PutItem.
	Operation string
	// Resources are as the request names them: "table", "table/index/name", a
	// queue's name, "bucket/key" or a secret's ID.
	Resources []string
	Body      []byte
	Status    int
	// Refusal is the type of the error in a JSON reply, such as ValidationException.
	Refusal string
}

// Caller is who made a call. The zero value is the test itself.
type Caller struct {
	Function, Region string
	// EventSource is set when the call is Lambda's own polling of a queue for the function.
	EventSource bool
}

var credentialScope = regexp.MustCompile(`Credential=[^/]*/\d+/([^/]+)/([^/]+)/`)

func readCall(caller Caller, r *http.Request, body []byte) Call {
	call := Call{Caller: caller, Body: body}
	if scope := credentialScope.FindStringSubmatch(r.Header.Get("Authorization")); scope != nil {
		call.Region, call.Service = scope[1], scope[2]
	}
	if call.Service == "s3" {
		call.Operation, call.Resources = r.URL.Query().Get("x-id"), []string{strings.TrimPrefix(r.URL.Path, "/")}
		return call
	}
	_, call.Operation, _ = strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if form, err := url.ParseQuery(string(body)); err == nil && call.Operation == "" {
		// CloudFormation, STS and SNS take forms.
		call.Operation = form.Get("Action")
	}
	call.Resources = namedResources(body)
	return call
}

// namedResources returns nothing for a request that it does not understand.
func namedResources(body []byte) []string {
	var named struct {
		TableName, IndexName, QueueURL, SecretID string
		RequestItems                             map[string]json.RawMessage
	}
	switch err := json.Unmarshal(body, &named); {
	case err != nil:
		return nil
	case named.IndexName != "":
		return []string{named.TableName + "/index/" + named.IndexName}
	case named.TableName != "":
		return []string{named.TableName}
	case named.QueueURL != "":
		return []string{named.QueueURL[strings.LastIndex(named.QueueURL, "/")+1:]}
	case named.SecretID != "":
		return []string{named.SecretID}
	}
	return slices.Sorted(maps.Keys(named.RequestItems))
}

func refusal(reply []byte) string {
	var refused struct {
		Type string `json:"__type"`
	}
	if json.Unmarshal(reply, &refused) != nil {
		return ""
	}
	return refused.Type[strings.LastIndex(refused.Type, "#")+1:]
}
