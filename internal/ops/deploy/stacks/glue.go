package stacks

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsglue"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/export"
)

// firstDay is before any file that trawl has written.
const firstDay = "2026-01-01"

var notInGlueName = regexp.MustCompile(`[^a-z0-9]`)

func glueName(parts ...string) string {
	return notInGlueName.ReplaceAllString(strings.ToLower(strings.Join(parts, "_")), "_")
}

// lakeTable is the files of one record type in one files output.
type lakeTable struct {
	name, location, format string
	fields                 []crawl.Field
}

func lakeTables(crawls []*crawl.Crawl) (tables []lakeTable) {
	for _, c := range crawls {
		for _, o := range c.Outputs {
			bucket, prefix, _ := crawl.S3Folder(o.Address.Text)
			for _, recordType := range c.Types() {
				if o.Kind == crawl.Files && (o.Type == "" || o.Type == recordType) {
					location := "s3://" + bucket + "/" + prefix + recordType + "/"
					tables = append(tables, lakeTable{glueName(c.Name, o.Name, recordType), location, o.Format, expression.TypedFields(c, recordType)})
				}
			}
		}
	}
	return tables
}

// checkLakeTables refuses names that differ only in what Glue's names cannot hold.
func checkLakeTables(crawls []*crawl.Crawl) error {
	locations := map[string]string{}
	for _, t := range lakeTables(crawls) {
		if other, taken := locations[t.name]; taken {
			return fmt.Errorf("the files in %s and in %s would both be the Glue table %s; rename one of the outputs", other, t.location, t.name)
		}
		locations[t.name] = t.location
	}
	return nil
}

// addLakeTables lets Athena query the files outputs. Their days are projected, so no crawler has to find new ones.
func addLakeTables(stack awscdk.Stack, p plan) {
	tables := lakeTables(p.crawls)
	if len(tables) == 0 {
		return
	}
	database := awsglue.NewCfnDatabase(stack, jsii.String("lake"), &awsglue.CfnDatabaseProps{
		CatalogId:     stack.Account(),
		DatabaseInput: &awsglue.CfnDatabase_DatabaseInputProperty{Name: jsii.String(glueName(p.deployment.String()))},
	})
	for _, t := range tables {
		const projection = "projection." + export.DayColumn
		awsglue.NewCfnTable(database, &t.name, &awsglue.CfnTableProps{
			CatalogId:    stack.Account(),
			DatabaseName: database.Ref(),
			TableInput: &awsglue.CfnTable_TableInputProperty{
				Name:          &t.name,
				TableType:     jsii.String("EXTERNAL_TABLE"),
				PartitionKeys: []any{glueColumn(export.HiveColumn{Name: export.DayColumn, Type: "string"})},
				Parameters: map[string]any{
					"EXTERNAL": "TRUE", "projection.enabled": "true",
					projection + ".type": "date", projection + ".format": "yyyy-MM-dd", projection + ".range": firstDay + ",NOW",
				},
				StorageDescriptor: t.storage(),
			},
		})
	}
}

func (t lakeTable) storage() *awsglue.CfnTable_StorageDescriptorProperty {
	const parquet = "org.apache.hadoop.hive.ql.io.parquet."
	input, output, serde := parquet+"MapredParquetInputFormat", parquet+"MapredParquetOutputFormat", parquet+"serde.ParquetHiveSerDe"
	if t.format == crawl.JSONL {
		input, output = "org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
		serde = "org.openx.data.jsonserde.JsonSerDe"
	}
	var columns []any
	for _, c := range export.HiveColumns(t.format, t.fields) {
		columns = append(columns, glueColumn(c))
	}
	return &awsglue.CfnTable_StorageDescriptorProperty{
		Location: &t.location, Columns: columns, InputFormat: &input, OutputFormat: &output,
		SerdeInfo: &awsglue.CfnTable_SerdeInfoProperty{SerializationLibrary: &serde},
	}
}

func glueColumn(c export.HiveColumn) *awsglue.CfnTable_ColumnProperty {
	return &awsglue.CfnTable_ColumnProperty{Name: &c.Name, Type: &c.Type}
}
