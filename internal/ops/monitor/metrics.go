package monitor

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"trawl/internal/ops/report"
	"trawl/internal/state/outputs"
	"trawl/internal/state/topic"
)

// collector gives the metrics, whose names are public. No label holds a host or a URL, so their number stays small.
type collector struct{ monitor *Monitor }

// Describe says nothing, which tells the registry that the metrics vary with the crawl file.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c collector) Collect(out chan<- prometheus.Metric) {
	m := c.monitor
	m.mu.Lock()
	counts, status, statusAt := m.counts(), m.status, m.statusAt
	m.mu.Unlock()

	s := scrape{out: out, crawl: m.crawl.Name}
	s.gauge("worker_info", "The worker's version.", 1, "version", m.version)
	s.gauge("worker_healthy", "1 while /healthz answers 200.", oneIf(m.trouble() == ""))
	s.worker(counts)
	if status == nil {
		return
	}
	s.gauge("status_timestamp_seconds", "When the whole crawl's figures were read.", float64(statusAt.Unix()))
	s.status(status)
	for _, verdict := range append(report.Verdicts(m.crawl), report.OutputStuck, report.IntakeStuck) {
		s.gauge("findings", "What trawl status finds wrong, by verdict.", float64(status.Health.Count(verdict)), "verdict", string(verdict))
	}
	for i := range status.Outputs {
		s.output(&status.Outputs[i], statusAt)
	}
	if status.Intake != nil {
		s.intake(status.Intake)
	}
}

// scrape is one answer in the making.
type scrape struct {
	out   chan<- prometheus.Metric
	crawl string
}

func (s scrape) worker(c Counts) {
	s.counter("worker_fetches_total", "This worker's attempts at a page.", c.Observed)
	s.counter("worker_fetches_served_total", "Those that the site answered with success.", c.Served)
	s.counter("worker_records_seen_total", "The records on those pages, changed or not.", c.Sightings)
	for event, n := range map[string]int{"new": c.Versions.New, "changed": c.Versions.Changed, "gone": c.Versions.Gone, "back": c.Versions.Back} {
		s.counter("worker_versions_total", "The versions of records that this worker has stored.", int64(n), "event", event)
	}
}

func (s scrape) status(status *report.Status) {
	p, b := status.Pages, status.Budget
	for state, n := range map[string]int{"pending": p.Pending, "in_flight": p.InFlight, "done": p.Done, "failed": p.Failed, "skipped": p.Skipped} {
		s.gauge("pages", "The crawl's pages, by state.", float64(n), "state", state)
	}
	s.gauge("pages_overdue", "The finished pages whose revisit is due.", float64(p.Overdue))
	s.gauge("paused", "1 while the crawl is paused.", oneIf(status.Paused))
	s.gauge("writes_today", "The write units spent since 00:00 UTC.", float64(b.WritesToday))
	if b.WritesPerDay != nil {
		s.gauge("writes_per_day", "The budget in write units.", float64(*b.WritesPerDay))
	}
	if b.DollarsPerDay != nil {
		s.gauge("dollars_today", "The modelled bill since 00:00 UTC.", b.DollarsToday)
		s.gauge("dollars_per_day", "The budget in dollars.", *b.DollarsPerDay)
	}
}

func (s scrape) output(o *outputs.Status, readAt time.Time) {
	var lag time.Duration
	if o.Oldest != 0 {
		lag = max(0, readAt.Sub(o.Oldest.Std()))
	}
	s.gauge("output_backlog", "The changes that wait for an output.", float64(o.Backlog), "output", o.Name)
	s.gauge("output_lag_seconds", "The age of the oldest of them.", lag.Seconds(), "output", o.Name)
	s.gauge("output_failing", "1 if the output's last attempt failed.", oneIf(o.RetryAt != 0), "output", o.Name)
	s.counter("output_delivered_total", "The events that the output has taken.", o.Delivered, "output", o.Name)
	s.gauge("output_set_aside", "The events that it has refused for good.", float64(o.SetAside), "output", o.Name)
}

func (s scrape) intake(in *topic.Status) {
	s.gauge("intake_waiting", "1 while Kafka or the budget keeps the topic from being read.", oneIf(in.Waits != ""))
	s.counter("intake_messages_total", "The messages read from the topic.", in.Messages)
	s.counter("intake_urls_added_total", "Their URLs that were new, once for each shard.", in.Added)
	s.counter("intake_set_aside_total", "The messages that were not admitted whole.", in.SetAside)
	s.counter("intake_expired_total", "The messages that Kafka deleted unread.", in.Expired)
}

// gauge and counter take the labels' names and values in turn.
func (s scrape) gauge(name, help string, value float64, labels ...string) {
	s.send(prometheus.GaugeValue, name, help, value, labels)
}

func (s scrape) counter(name, help string, value int64, labels ...string) {
	s.send(prometheus.CounterValue, name, help, float64(value), labels)
}

func (s scrape) send(kind prometheus.ValueType, name, help string, value float64, pairs []string) {
	labels := prometheus.Labels{"crawl": s.crawl}
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("trawl_"+name, help, nil, labels), kind, value)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
