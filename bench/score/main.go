// Command score replays a file of labelled findings through the engine, against
// the simulators, and prints how well it gave one ticket to each bug.
// docs/matching.md has the file's form and the meaning of each figure.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
)

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/score FILE")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	targets, err := readTargets(path)
	if err != nil {
		return err
	}
	table, all := tableHead, figures{}
	for _, t := range targets {
		if err := replay(ctx, t); err != nil {
			return fmt.Errorf("replay %s: %w", t.name, err)
		}
		var own figures
		own.count(t)
		all.count(t)
		table += own.row(t.name)
	}
	_, err = io.WriteString(out, table+all.row("All"))
	return err
}
