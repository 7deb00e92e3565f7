package compat

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"trawl/internal/testing/emulator/lambdas"
)

// upgrade is today's functions and site, on a release's tables and bucket.
type upgrade struct {
	*cloud
	fixture string
	// outputs and messages are the release's, with their times shifted as the tables' are.
	outputs  []output
	messages []message
}

func newUpgrade(t *testing.T, release string) *upgrade {
	u := &upgrade{cloud: newCloud(t, today), fixture: filepath.Join(release, "aws")}
	bucket := filepath.Join(u.fixture, "bucket")
	must(t, fs.WalkDir(os.DirFS(bucket), ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		body := strings.NewReader(read(t, filepath.Join(bucket, key)))
		_, err = u.s3.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String(lambdas.Bucket), Key: &key, Body: body})
		return err
	}))
	return u
}

// restore replaces the tables with the release's, at this age. The region's own
// heartbeat stays fresh, or the functions would first wait out a handover.
func (u *upgrade) restore(age time.Duration) {
	u.clear()
	s, fresh := aged(u.t, u.fixture, age), aged(u.t, u.fixture, 0)
	for _, r := range u.releasedRows() {
		if r.Item.text("sk") == "heartbeat#"+lambdas.Home {
			u.put(r, fresh)
		} else {
			u.put(r, s)
		}
	}
	u.outputs = u.cloud.outputs(u.fixture, s)
	u.messages = decode[message](u.t, read(u.t, filepath.Join(u.fixture, "messages.jsonl")))
	for i := range u.messages {
		u.messages[i].Body = s.text(u.messages[i].Body)
	}
}

func (u *upgrade) releasedRows() []row {
	return decode[row](u.t, read(u.t, filepath.Join(u.fixture, "tables.jsonl")))
}

func (u *upgrade) deliverMessages() {
	u.t.Helper()
	for _, m := range u.messages {
		u.deliver(m)
	}
	u.drain()
}

func TestDeploymentGoesOnAfterAnUpgrade(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		u := newUpgrade(t, release)
		u.restore(0)
		released := u.releasedHistory(u.outputs)

		// No tick has run, so all of this comes from the messages. The American
		// result is from before today's changes; the other batches see them.
		u.deliverMessages()
		inFlight := []string{"A1 us", "A1 de", "A3 de", "L2 default"}
		u.checkHistory("after the messages in flight", released, todaysChanges().only(inFlight...))
		u.checkVisits(u.site.takeVisits(), 0, "de /sitemap.xml", "us /lamp/L1")

		delivered := u.history()
		u.deliverMessages()
		u.checkHistory("after the same messages again", delivered, nil)
		if again := u.site.takeVisits(); len(again) > 0 {
			t.Errorf("a batch that came twice was fetched twice: %v", again)
		}

		u.finish()
		u.checkHistory("after the crawl", delivered, todaysChanges().only("A2 us", "A2 de", "A5 us", "A5 de", "A6 us", "A6 de"))
		visits := u.site.takeVisits()
		u.checkVisits(visits, 0, "us /p/A3", "us /deep/1")
		u.checkRetired("http://shop.example/api/reviews?cursor=day2-3")
		for geo, last := range map[string]string{"us": "day3-3", "de": "day4-3"} {
			if !slices.Contains(visits, visit{geo, "GET", "/api/reviews?cursor=" + last, 200}) {
				t.Errorf("the chain of cursors in %s did not reach its end: %v", geo, visits)
			}
		}

		u.both("recrawl")
		u.finish()
		u.checkHistory("after a recrawl", released, todaysChanges())
		u.checkFinished()
		u.checkDocumentedAttributes()
	})
}

func TestTablesShowWhatTheReleaseShowedAndTheirArchiveIsReextracted(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		u := newUpgrade(t, release)
		u.restore(0)
		u.checkOutputs(u.outputs)
		u.trawl("failover", shop, "--back")
		u.checkTypes(`{"shards": [{}, {"waits": ""}]}`, "status", shop, "--json")
		u.restore(0)
		u.checkReextract(u.releasedHistory(u.outputs))
	})
}

func TestDeploymentGoesOnWhenItsMessagesAreLateOrLost(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		u := newUpgrade(t, release)
		u.restore(nextDay)
		released := u.releasedHistory(u.outputs)
		u.deliverMessages()
		u.checkHistory("after the late messages", released, todaysChanges().only("A1 us"))
		if visits := u.site.takeVisits(); len(visits) > 0 {
			t.Errorf("a lease that had expired was fetched: %v", visits)
		}
		u.finish()
		u.checkHistory("after the late messages and the crawl", released, todaysChanges())
		u.checkVisits(u.site.takeVisits(), 0)

		// By now the queues have dropped the messages, and with them the added URL.
		u.restore(twoMonths)
		u.finish()
		changed := todaysChanges()
		delete(changed, "A6 us")
		delete(changed, "A6 de")
		u.checkHistory("after the messages were lost", u.releasedHistory(u.outputs), changed)
		u.checkVisits(u.site.takeVisits(), 1)
	})
}

func (u *upgrade) checkRetired(url string) {
	u.t.Helper()
	answers := decode[struct{ State, Reason string }](u.t, u.trawl("why", shop, url, "--json"))
	retired := struct{ State, Reason string }{"skipped", "cursor of an earlier pass"}
	if len(answers) != 2 || answers[0] != retired || answers[1] != retired {
		u.t.Errorf("%s is %v, want it retired in both shards", url, answers)
	}
}

// checkDocumentedAttributes looks for what the released docs/operations.md lets
// people query, among the items that today's functions wrote.
func (u *upgrade) checkDocumentedAttributes() {
	u.t.Helper()
	releasedTokens := map[string]bool{}
	for _, r := range u.releasedRows() {
		releasedTokens[r.Item.text("token")] = true
	}
	written := slices.DeleteFunc(u.dump(), func(r row) bool { return releasedTokens[r.Item.text("token")] })
	for _, documented := range []struct{ table, pk, skPrefix, attributes string }{
		{"records", "shop#product#A1", "de#members", "fields:M version:N url:S first_seen:S last_seen:S last_changed:S spelled:M"},
		{"records", `shop#review#R\h2`, "us#visitors", "fields:M"},
		{"history", "shop#product#A1", "de#members#2", "fields:M version:N last_changed:S"},
		{"frontier", "shop#de#members", "lane#shop.example", "revisit:S counts:M"},
		{"frontier", "shop#de#members#$pages", "admitted", ""},
		{"frontier", "shop#de#members#shop.example", "url#/p/A1", "state:S attempts:N due:S parent:S"},
		{"frontier", "shop#de#members#shop.example", "url#/p/A4", "state:S reason:S"},
		{"frontier", "shop#de#members#shop.example", "url#/private", "reason:S detail:S"},
		{"frontier", "shop#de#members#shop.example", "robots#http", ""},
		{"control", "shop", "heartbeat#us-east-1", ""},
		{"control", "shop#$budget", "2", "writes:N"},
		{"sessions", "shop#$accounts", "members#first", ""},
	} {
		i := slices.IndexFunc(written, func(r row) bool {
			return r.TableName == "trawl-"+documented.table && r.Item.text("pk") == documented.pk && strings.HasPrefix(r.Item.text("sk"), documented.skPrefix)
		})
		if i < 0 {
			u.t.Errorf("the functions wrote no item like %v", documented)
			continue
		}
		for attribute := range strings.FieldsSeq("format:N token:S " + documented.attributes) {
			name, kind, _ := strings.Cut(attribute, ":")
			if written[i].Item[name][kind] == nil {
				u.t.Errorf("%v lacks %s", written[i], attribute)
			}
		}
	}
}
