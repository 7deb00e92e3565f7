package bill

// This is the one table of AWS prices, in US dollars. They are on-demand list
// prices taken second-hand, with no free tier.

// Where and when the prices held. Most other regions cost more.
const (
	PricesRegion = "us-east-1"
	PricesAsOf   = "October 2026"
)

const million = 1e6

// DynamoDB. Writes and storage are billed in every region that holds a replica.
const (
	// WriteUnitPrice covers 1 KB. A refused condition is billed too.
	WriteUnitPrice = 0.625 / million
	// ReadUnitPrice covers 4 KB. An eventually consistent read takes half of one.
	ReadUnitPrice     = 0.125 / million
	tableGBMonthPrice = 0.25
	// recoveryGBMonthPrice is point-in-time recovery, on top of tableGBMonthPrice.
	recoveryGBMonthPrice = 0.20
)

// SQS bills each send, receive and delete, and empty receives too.
const (
	// queueRequestPrice covers queueRequestBytes of payload.
	queueRequestPrice = 0.40 / million
	queueRequestBytes = 64 << 10
)

// Lambda, on arm64.
const (
	functionGBSecondPrice = 0.0000133334
	functionCallPrice     = 0.20 / million
)

// S3 Standard.
const (
	blobPutPrice     = 5.00 / million
	blobGetPrice     = 0.40 / million
	blobGBMonthPrice = 0.023
)

// CloudWatch.
const (
	// logGBPrice is for ingestion, and logGBMonthPrice for keeping.
	logGBPrice      = 0.50
	logGBMonthPrice = 0.03
	// metricMonthPrice is for each metric and dimension value, by the hours that it gets data.
	metricMonthPrice    = 0.30
	alarmMonthPrice     = 0.10
	dashboardMonthPrice = 3.00
)

// Secrets Manager. A replica of a secret is billed as a secret.
const (
	secretMonthPrice = 0.40
	secretCallPrice  = 5.00 / million
)

// Data that leaves a region. What comes in is free.
const (
	transferGBPrice = 0.02
	// egressGBPrice is for data sent to the internet.
	egressGBPrice = 0.09
)

// notificationPrice is for a message that is published to SNS.
const notificationPrice = 0.50 / million

// HoursPerMonth is the month that AWS quotes prices for.
const HoursPerMonth = 730

// DaysPerMonth is the same in days.
const DaysPerMonth = HoursPerMonth / 24.0
