// Package emf writes metrics as log lines in CloudWatch's embedded metric format,
// which needs no call and no permission.
package emf

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"trawl/internal/ops/deploy"
)

// Write reports metrics of one crawl, or of the deployment if crawl is empty.
func Write(w io.Writer, crawl string, metrics map[string]float64) error {
	line, dimensions := map[string]any{}, []string{}
	if crawl != "" {
		line[deploy.Dimension], dimensions = crawl, []string{deploy.Dimension}
	}
	var declared []map[string]string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		line[name], declared = metrics[name], append(declared, map[string]string{"Name": name})
	}
	line["_aws"] = map[string]any{
		"Timestamp":         time.Now().UnixMilli(),
		"CloudWatchMetrics": []map[string]any{{"Namespace": deploy.Namespace, "Dimensions": [][]string{dimensions}, "Metrics": declared}},
	}
	return json.NewEncoder(w).Encode(line)
}
