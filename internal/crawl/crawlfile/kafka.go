package crawlfile

import (
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// intake follows the outputs, whose topics it must not share.
func (r *reader) intake(n *node) {
	n = r.section(n, intakeKeys)
	if n == nil {
		return
	}
	topic := r.kafka(r.need(n, "kafka", "intake"))
	for _, o := range r.crawl.Outputs {
		if o.Kind == crawl.Kafka && o.Topic == topic.Name && o.Address == topic.Brokers {
			r.fail(n, "output %q sends its events to the intake's topic, %s; give each a topic of its own", o.Name, o.Topic)
		}
	}
	r.crawl.Intake = topic
}

func (r *reader) kafka(n *node) *crawl.KafkaTopic {
	n = r.section(n, kafkaKeys)
	t := &crawl.KafkaTopic{}
	brokers := r.need(n, "brokers", "kafka")
	if entries := r.list(brokers); len(entries) == 1 {
		t.Brokers = r.address(entries[0], crawl.Kafka)
	} else if brokers != nil {
		var all []string
		for _, entry := range entries {
			all = append(all, r.address(entry, crawl.Kafka).Text)
		}
		if len(all) == 0 || slices.Contains(all, "") {
			r.fail(brokers, "brokers takes a list of HOST:PORT, or one secret that holds them all with commas between them")
		}
		t.Brokers.Text = strings.Join(all, ",")
	}
	topic := r.need(n, "topic", "kafka")
	t.Name, t.TLS, t.SASL = r.text(topic), r.boolean(n.get("tls")), r.secretOnly(n.get("sasl"))
	if topic != nil && !topicPattern.MatchString(t.Name) {
		r.fail(topic, `topic %q is not a Kafka topic; use up to 249 letters, digits, ".", "_" and "-"`, t.Name)
	}
	return t
}
