// LoreDB over gRPC, with a generated client. Run `buf generate` at the top of the repository, and
// then in this folder: go mod tidy && go run .
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	loredbv1 "example.com/memory/gen/loredb/v1"
)

const namespace = "examples"

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	port := os.Getenv("LOREDB_GRPC_PORT")
	if port == "" {
		port = "9471"
	}
	// This form works with every grpc-go 1.x. From 1.63 on, grpc.NewClient is preferred.
	connection, err := grpc.Dial("127.0.0.1:"+port, grpc.WithInsecure())
	if err != nil {
		return err
	}
	defer connection.Close()
	client := loredbv1.NewMemoryServiceClient(connection)

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel() // which also ends the watch
	if token := os.Getenv("LOREDB_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}

	// A watch's first response comes at once. Whatever is written after that will be seen.
	watch, err := client.Watch(ctx, &loredbv1.ChangesRequest{
		Namespace: proto.String(namespace),
		Tags:      []string{"invoices"},
	})
	if err != nil {
		return err
	}
	if _, err := watch.Recv(); err != nil {
		return err
	}

	if err := remember(ctx, client, "Invoices are sent on the first of the month"); err != nil {
		return err
	}
	watched, err := watch.Recv()
	if err != nil {
		return err
	}
	for _, change := range watched.Changes {
		fmt.Println("watched:", change.Kind, change.Record.Data)
	}

	recalled, err := client.Recall(ctx, &loredbv1.RecallRequest{
		Namespace: proto.String(namespace),
		Query:     "when are invoices sent?",
	})
	if err != nil {
		return err
	}
	if len(recalled.Records) > 0 {
		fmt.Println("recalled:", recalled.Records[0].Data)
	}

	// An error has gRPC's status, and LoreDB's own code among its details.
	refusal := status.Convert(remember(ctx, client, ""))
	for _, detail := range refusal.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			fmt.Println("refused:", info.Reason, refusal.Message())
		}
	}
	return nil
}

func remember(ctx context.Context, client loredbv1.MemoryServiceClient, text string) error {
	_, err := client.Insert(ctx, &loredbv1.InsertRequest{
		Records: []*loredbv1.Memory{{
			Namespace: namespace,
			Type:      loredbv1.MemoryType_MEMORY_TYPE_SEMANTIC,
			Data:      text,
			Tags:      []string{"invoices"},
		}},
	})
	return err
}
