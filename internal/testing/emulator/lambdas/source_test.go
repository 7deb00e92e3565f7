package lambdas

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func TestBatchReplyIsReadAsLambdaReadsIt(t *testing.T) {
	batch := []events.SQSMessage{{MessageId: "a"}, {MessageId: "b"}}
	for reply, want := range map[string]string{
		`null`:                        "ab",
		`{"batchItemFailures": null}`: "ab",
		`{"batchItemFailures": [{"itemIdentifier": "a"}]}`: "b",
		`{"batchItemFailures": [{"itemIdentifier": "c"}]}`: "",
		`{"batchItemFailures": [{"itemIdentifier": ""}]}`:  "",
		`not JSON`: "",
	} {
		done, err := succeeded(batch, []byte(reply))
		got := ""
		for _, m := range done {
			got += m.MessageId
		}
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s deletes %q with error %v, want %q", reply, got, err, want)
		}
	}
}

func TestLargeMessagesAreSplitToFitAnEvent(t *testing.T) {
	message := types.Message{Body: aws.String(strings.Repeat("x", 1<<20))}
	batches := pump{Region: &Region{}}.batches(slices.Repeat([]types.Message{message}, 7))
	if len(batches) != 2 || len(batches[0]) != 5 || len(batches[1]) != 2 {
		t.Errorf("%d batches, the first of %d; want 5 messages and 2", len(batches), len(batches[0]))
	}
}
