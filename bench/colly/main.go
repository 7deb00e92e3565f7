// Command colly crawls the benchmark's site with Colly, and prints a JSON line for each product.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

const parallelism = 16

type record struct {
	URL    string `json:"url"`
	Fields fields `json:"fields"`
}

type fields struct {
	SKU   string `json:"sku"`
	Name  string `json:"name"`
	Price string `json:"price"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: colly URL")
	}
	if err := crawl(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func crawl(seed string) error {
	start, err := url.Parse(seed)
	if err != nil {
		return err
	}
	c := colly.NewCollector(colly.Async(), colly.AllowedDomains(start.Hostname()))
	// The default transport keeps two idle connections, and would dial again for most requests.
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: parallelism})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: parallelism}); err != nil {
		return err
	}

	var mu sync.Mutex
	out := bufio.NewWriter(os.Stdout)
	encoder := json.NewEncoder(out)
	c.OnHTML(".product", func(e *colly.HTMLElement) {
		r := record{e.Request.URL.String(), fields{e.ChildText(".sku"), e.ChildText("h1"), strings.TrimPrefix(e.ChildText(".price"), "$")}}
		mu.Lock()
		defer mu.Unlock()
		_ = encoder.Encode(r) // Flush reports a failed write.
	})
	c.OnHTML("a[href]", func(e *colly.HTMLElement) {
		_ = e.Request.Visit(e.Attr("href")) // Most are refused as already visited.
	})
	c.OnError(func(r *colly.Response, err error) { log.Printf("%s: %v", r.Request.URL, err) })

	err = c.Visit(seed)
	c.Wait()
	return errors.Join(err, out.Flush())
}
