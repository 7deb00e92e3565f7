package crawlfile

import (
	"fmt"
	"slices"
	"strings"
)

// section is a kind of mapping with fixed keys. Its name is its definition in the JSON Schema.
type section struct {
	name string
	// home is the key that the mapping stands under, for messages.
	home string
	keys []string
}

var (
	topKeys = section{"crawl", "", strings.Fields(`name seeds seeds_file sitemaps setup follow scope user_agent headers cookies
		shards pools politeness retries limits revisit conditional budget history archive render browser records outputs intake`)}
	scopeKeys      = section{"scope", "scope", strings.Fields("hosts include exclude max_depth max_pages allow_networks")}
	politenessKeys = section{"politeness", "politeness", strings.Fields("rate concurrency")}
	retriesKeys    = section{"retries", "retries", strings.Fields("attempts backoff")}
	limitsKeys     = section{"limits", "limits", strings.Fields("timeout body")}
	budgetKeys     = section{"budget", "budget", strings.Fields("writes_per_day dollars_per_day rewrite_unchanged")}
	historyKeys    = section{"history", "history", strings.Fields("keep")}
	shardKeys      = section{"shard", "shards", strings.Fields("geo pool locale region failover seeds seeds_file sitemaps setup headers cookies")}
	poolKeys       = section{"pool", "pools", strings.Fields("login logged_out requests_per_account accounts proxy")}
	ruleKeys       = section{"rule", "records", strings.Fields("type match each id fields preset expect gone_when unlisted where")}
	seedKeys       = section{"request", "seeds", strings.Fields("url method json form body content_type")}
	revisitKeys    = section{"period", "revisit", strings.Fields("match every min max")}
	loginKeys      = section{"login", "login", strings.Fields("url form json selector token basic")}
	tokenKeys      = section{"token", "token", strings.Fields("json header css xpath attr regex")}
	accountKeys    = section{"account", "accounts", strings.Fields("name secret")}
	secretKeys     = section{"secret", "secret", strings.Fields("secret")}
	fieldKeys      = section{"source", "fields", strings.Fields("css xpath jsonld json from_url seed header column expr value from attr html exclude regex map type many required keep preset")}
	eachKeys       = section{"items", "each", strings.Fields("css xpath jsonld json csv attr")}
	conditionKeys  = section{"test", "gone_when", strings.Fields("css xpath jsonld json from_url seed header column attr regex")}
	followKeys     = section{"link", "follow", strings.Fields("css xpath jsonld json header column attr regex match each param step while url post priority paginate carry")}
	postKeys       = section{"post", "post", strings.Fields("json form")}
	outputKeys     = section{"output", "outputs", strings.Fields("name type when every webhook sign slack postgres files format sqs sns kafka")}
	intakeKeys     = section{"intake", "intake", strings.Fields("kafka")}
	kafkaKeys      = section{"kafka", "kafka", strings.Fields("brokers topic tls sasl")}

	sections = []section{topKeys, scopeKeys, politenessKeys, retriesKeys, limitsKeys, budgetKeys, historyKeys, shardKeys, poolKeys,
		ruleKeys, seedKeys, revisitKeys, loginKeys, accountKeys, secretKeys, fieldKeys, eachKeys, conditionKeys, followKeys, postKeys, tokenKeys,
		outputKeys, intakeKeys, kafkaKeys}

	// synonyms are other crawlers' words for a key or a value.
	synonyms = map[string]string{
		"url": "seeds", "urls": "seeds", "start_urls": "seeds", "allowed_domains": "hosts", "domains": "hosts",
		"depth": "max_depth", "delay": "rate", "selector": "css", "attribute": "attr", "jsonpath": "json", "pattern": "match",
		"multiple": "many", "rules": "records", "language": "locale", "country": "geo", "max_attempts": "attempts",
		"string": "text", "str": "text", "int": "integer", "number": "decimal", "float": "decimal", "money": "decimal",
		"price": "decimal", "bool": "boolean", "datetime": "date", "link": "url", "ean": "gtin", "upc": "gtin",
		"filter": "where", "expression": "expr", "constant": "value", "const": "value",
	}
)

// section checks that n, if present, is a mapping with only these keys.
func (r *reader) section(n *node, s section) *node {
	if n.absent() {
		return nil
	}
	if n.kind != mapping {
		r.fail(n, "%s must be a mapping, with %s", n.label(), choices(s.keys))
		return nil
	}
	for _, item := range n.items {
		if !slices.Contains(s.keys, item.key) {
			r.failAt(item.keyLine, "unknown key %q; %s", item.key, keyHint(item, s))
		}
	}
	return n
}

func keyHint(item *node, s section) string {
	near := nearest(item.key, s.keys)
	for _, other := range sections {
		misplaced := slices.Contains(other.keys, item.key)
		switch {
		case !misplaced || near != "" && s.name != topKeys.name:
		case other.name == topKeys.name:
			return "it belongs at the top level, not indented"
		case s.name == topKeys.name && item.key != "url":
			return "it belongs under " + other.home
		}
	}
	if near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "use " + choices(s.keys) + commaHint(item.key, item)
}

// suggest names the nearest valid name, or else all of them.
func suggest(name string, valid []string) string {
	if near := nearest(name, valid); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "use " + choices(valid)
}

func choices(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// nearest returns the valid name that name is likely a slip for, or "".
func nearest(name string, valid []string) string {
	name = strings.ToLower(name)
	if len(name) > 100 {
		return ""
	}
	if word, ok := synonyms[name]; ok && slices.Contains(valid, word) {
		return word
	}
	best, least := "", max(len(name)/3, 1)+1
	for _, candidate := range valid {
		if d := distance(name, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, d[i-1][j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
