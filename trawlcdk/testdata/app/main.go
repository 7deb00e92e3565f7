// Command app is a user's own CDK app, in a module of its own, as docs/deploy.md shows it.
package main

import (
	"context"
	"log"
	"runtime"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"trawl/trawlcdk"
)

func main() {
	defer jsii.Close()
	app := awscdk.NewApp(nil)
	crawler, err := trawlcdk.Add(context.Background(), app, map[string]any{
		"home": "us-east-1", "deployment": "prices", "arch": runtime.GOARCH, "deployed": "none",
		"fetchConcurrency": 3, "tags": map[string]string{"team": "data"},
	})
	if err != nil {
		log.Fatal(err)
	}

	mine := awscdk.NewStack(app, jsii.String("mine"), &awscdk.StackProps{Env: &awscdk.Environment{Region: jsii.String("us-east-1")}})
	role := awsiam.NewRole(mine, jsii.String("analyst"), &awsiam.RoleProps{AssumedBy: awsiam.NewAccountRootPrincipal()})
	crawler.Records.GrantReadData(role)
	crawler.Regions["us-east-1"].Intake.GrantSendMessages(role)
	crawler.Regions["us-east-1"].Alarms.GrantSubscribe(role)
	app.Synth(nil)
}
