// Package price is the one table of AWS prices, in US dollars. They are
// on-demand list prices taken second-hand, with no free tier.
package price

// Where and when the prices held. Most other regions cost more.
const (
	Region = "us-east-1"
	AsOf   = "October 2026"
)

const million = 1e6

// DynamoDB. Writes and storage are billed in every region that holds a replica.
const (
	// WriteUnit covers 1 KB. A refused condition is billed too.
	WriteUnit = 0.625 / million
	// ReadUnit covers 4 KB. An eventually consistent read takes half of one.
	ReadUnit     = 0.125 / million
	TableGBMonth = 0.25
	// RecoveryGBMonth is point-in-time recovery, on top of TableGBMonth.
	RecoveryGBMonth = 0.20
)

// SQS bills each send, receive and delete, and empty receives too.
const (
	// QueueRequest covers QueueRequestBytes of payload.
	QueueRequest      = 0.40 / million
	QueueRequestBytes = 64 << 10
)

// Lambda, on arm64.
const (
	FunctionGBSecond = 0.0000133334
	FunctionCall     = 0.20 / million
)

// S3 Standard.
const (
	BlobPut     = 5.00 / million
	BlobGet     = 0.40 / million
	BlobGBMonth = 0.023
)

// CloudWatch.
const (
	// LogGB is for ingestion, and LogGBMonth for keeping.
	LogGB      = 0.50
	LogGBMonth = 0.03
	// MetricMonth is for each metric and dimension value, by the hours that it gets data.
	MetricMonth    = 0.30
	AlarmMonth     = 0.10
	DashboardMonth = 3.00
)

// Secrets Manager. A replica of a secret is billed as a secret.
const (
	SecretMonth = 0.40
	SecretCall  = 5.00 / million
)

// TransferGB is for data sent between regions.
const TransferGB = 0.02

// HoursPerMonth is the month that AWS quotes prices for.
const HoursPerMonth = 730
