package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"trawl/internal/state/topic"
	"trawl/internal/testing/emulator"
)

const intakePartitions = 4

// fed is a crawl without seeds, with the Kafka whose topic it reads.
type fed struct {
	*project
	site    *site
	cluster *kfake.Cluster
	broker  string
	// data is where the broker keeps its topic across a restart.
	data string
}

func newFed(t *testing.T, more string) *fed {
	t.Parallel()
	f := &fed{site: newSite(t), data: t.TempDir()}
	f.startBroker(t, kfake.SeedTopics(intakePartitions, "urls"))
	f.project = newProject(t, "")
	f.env = append(f.env, "BROKERS="+f.broker)
	f.edit(more)
	return f
}

func (f *fed) edit(more string) {
	f.crawl("intake: {kafka: {brokers: {secret: env:BROKERS}, topic: urls}}\nscope: {hosts: [127.0.0.1], max_pages: 1000}\n%s", more)
}

func (f *fed) startBroker(t *testing.T, option kfake.Opt) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(f.data), option)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	f.cluster, f.broker = cluster, cluster.ListenAddrs()[0]
}

func (f *fed) send(partition int, bodies ...string) {
	f.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.broker), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		f.t.Fatal(err)
	}
	defer client.Close()
	var records []*kgo.Record
	for _, body := range bodies {
		records = append(records, &kgo.Record{Topic: "urls", Partition: int32(partition), Value: []byte(body)})
	}
	if err := client.ProduceSync(f.t.Context(), records...).FirstErr(); err != nil {
		f.t.Fatal(err)
	}
}

// message names the pages from one number up to another, and makes them exist.
func (f *fed) message(from, to int, more ...string) string {
	var urls []string
	for i := from; i < to; i++ {
		f.site.page(fmt.Sprint("/p/", i), linking("Page"))
		urls = append(urls, fmt.Sprint(f.site.URL, "/p/", i))
	}
	body, _ := json.Marshal(map[string]any{"crawl": "test", "urls": append(urls, more...)})
	return string(body)
}

func (f *fed) intake() topic.Status {
	f.t.Helper()
	return jsonLines[struct{ Intake topic.Status }](f.do("status", "--json").exits(0))[0].Intake
}

// committed adds up the offsets that the crawl's group has committed.
func (f *fed) committed() (total int64) {
	if group := f.cluster.GroupInfo(f.intake().Group); group != nil {
		for _, commit := range group.Commits["urls"] {
			total += commit.Offset
		}
	}
	return total
}

func (f *fed) awaitRecords(n int) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(n, " records"), func() bool { return len(jsonLines[record](f.do("export", "--format", "jsonl"))) >= n })
	equal(f.t, "versions", len(f.records("--history")), n)
}

func TestWatchAdmitsATopicAndSetsBadMessagesAside(t *testing.T) {
	f := newFed(t, "")
	f.send(0, f.message(0, 3), "not JSON", "", `{"crawl": "other", "urls": []}`,
		f.message(3, 4, "https://me:hunter2@out.invalid/", "https://out.invalid/"), f.message(2, 6))
	f.run().says("read only with --watch")
	f.do("status").prints("has never been read")

	watch := f.start("run", "--watch", "--metrics", "127.0.0.1:0")
	f.awaitRecords(6)
	watch.awaitMetrics(`trawl_intake_set_aside_total{crawl="test"} 4`)
	reasons := []string{"offset 1: the message is not JSON", `offset 3: the message is for the crawl "other"`, "offset 4: urls[1]", "out of scope"}
	said := watch.signal(syscall.SIGTERM).exits(130).says(reasons...).stderr
	said += f.do("status").prints(reasons...).prints("intake-stuck", "6 messages with 6 new URLs, 4 set aside").stdout
	if strings.Contains(said, "hunter2") {
		t.Errorf("a password was shown: %s", said)
	}
	equal(t, "committed", f.committed(), 6)

	f.send(0, f.message(6, 7))
	watch = f.start("run", "--watch")
	f.awaitRecords(7)
	if said := watch.signal(syscall.SIGTERM).exits(130).stderr; strings.Contains(said, "set aside the message") {
		t.Errorf("old messages were read again: %s", said)
	}
	equal(t, "downloads", len(f.site.targets()), 7)

	f.env = slices.DeleteFunc(f.env, func(v string) bool { return strings.HasPrefix(v, "BROKERS=") })
	f.do("run", "--watch").exits(1).says("intake", "BROKERS")
}

func TestMessageOverMaxPagesIsTheOneSetAside(t *testing.T) {
	f := newFed(t, "")
	f.send(1, f.message(0, 999), f.message(999, 1002), f.message(5, 6))
	f.start("run", "--watch")
	eventually(t, "the messages", func() bool { return f.intake().Messages == 3 })
	refusals := f.intake().Refusals
	if len(refusals) != 1 || !strings.Contains(refusals[0].String(), "partition 1, offset 1: 2 URLs are over scope.max_pages") {
		t.Error(refusals)
	}
}

func TestTopicWaitsForAPauseAndTheBudget(t *testing.T) {
	f := newFed(t, "budget: {writes_per_day: 400}")
	f.send(0, f.message(0, 300))
	f.do("pause").exits(0)
	watch := f.start("run", "--watch")
	watch.awaitSaid("the crawl is paused; its messages wait in Kafka")
	equal(t, "pages", f.status().Pages, pageCounts{})
	f.do("resume").exits(0)
	watch.awaitSaid("raise budget.writes_per_day; its messages wait in Kafka")
	eventually(t, "the note", func() bool { return strings.Contains(f.intake().Waits, "budget") })
	if f.status().Pages.Done == 0 {
		t.Error("admitting URLs left nothing of the budget for fetching them")
	}
	watch.signal(syscall.SIGTERM).exits(130)
	equal(t, "committed", f.committed(), 0)

	f.edit("")
	f.start("run", "--watch")
	f.awaitRecords(300)
	eventually(t, "the commit", func() bool { return f.committed() == 1 })
	equal(t, "the note", f.intake().Waits, "")
}

func TestDeadBrokerIsReportedAndOutwaited(t *testing.T) {
	f := newFed(t, "")
	f.send(0, f.message(0, 2))
	watch := f.start("run", "--watch")
	f.awaitRecords(2)
	f.cluster.Close()
	watch.awaitSaid("cannot reach Kafka")
	eventually(t, "the verdict", func() bool { return strings.Contains(f.do("status").stdout, "intake-stuck") })
	f.message(2, 3)
	f.do("add", f.site.URL+"/p/2").exits(0)
	f.awaitRecords(3)

	_, port, _ := net.SplitHostPort(f.broker)
	number, _ := strconv.Atoi(port)
	f.startBroker(t, kfake.Ports(number))
	f.send(0, f.message(3, 5))
	f.awaitRecords(5)
	equal(t, "the note", f.intake().Waits, "")
	if err := f.cluster.DeleteTopic("urls"); err != nil {
		t.Fatal(err)
	}
	watch.awaitSaid("create the topic")
	f.cluster.Close()
	if said := watch.signal(syscall.SIGTERM).exits(130).stderr; strings.Contains(said, f.broker) {
		t.Errorf("the secret was shown: %s", said)
	}
}

func TestMessagesThatExpireUnreadAreReported(t *testing.T) {
	f := newFed(t, "")
	f.send(0, f.message(0, 1))
	watch := f.start("run", "--watch")
	eventually(t, "the commit", func() bool { return f.committed() == 1 })
	watch.signal(syscall.SIGTERM).exits(130)
	f.send(0, f.message(1, 2), f.message(2, 3), f.message(3, 4))
	if err := f.cluster.DeleteRecords("urls", 0, 3); err != nil {
		t.Fatal(err)
	}
	f.start("run", "--watch").awaitSaid("Kafka deleted 2 messages of partition 0")
	f.do("status").prints("intake-stuck", "2 messages deleted by Kafka unread")
}

func TestWorkersShareATopicThroughAKill(t *testing.T) {
	f := newFed(t, "")
	f.onServer(emulator.Postgres(t))
	doomed, _ := f.start("run", "--watch"), f.start("run", "--watch")
	eventually(t, "two members", func() bool {
		group := f.cluster.GroupInfo(f.intake().Group)
		return group != nil && len(group.Members) == 2
	})
	for i := range 20 {
		f.send(i%intakePartitions, f.message(10*i, 10*i+10))
		if i == 10 {
			doomed.signal(os.Kill)
		}
	}
	f.awaitRecords(200)
	eventually(t, "the commits", func() bool { return f.committed() == 20 })
	equal(t, "messages", f.intake().Messages, 20)
}

func TestTopicIsReadAgainWhenRedisLosesItsURLs(t *testing.T) {
	f := newFed(t, "")
	redis := emulator.StartRedis(t)
	f.withFrontier(redis.URL)
	// These pages make no record, so only the topic can bring them back.
	missing := func(i int) string { return f.message(0, 0, fmt.Sprint(f.site.URL, "/missing/", i)) }
	awaitPages := func(n int) {
		eventually(t, "the pages", func() bool { return f.status().Pages.Failed == n && f.committed() == int64(n) })
	}
	f.send(0, missing(0))
	f.start("run", "--watch")
	awaitPages(1)
	redis.Do("SAVE")
	f.send(0, missing(1))
	awaitPages(2)
	redis.Crash()
	redis.Start()
	awaitPages(2)
	redis.Do("FLUSHALL")
	awaitPages(2)
}
