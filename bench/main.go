// Command bench builds findingsync, runs it against the simulators, and prints
// what each kind of work cost as a Markdown table. It needs Linux, and is run
// from the repository: docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

const module = "github.com/findingsync/findingsync"

var groups = []string{"import", "overlap", "repeats", "latency", "webhooks", "idle", "scale", "bugs", "day", "backlog"}

// bench is one run of the benchmark. Its methods do not return errors: they pass them to check, which ends the run.
type bench struct {
	ctx     context.Context
	dir     string
	binary  string
	retime  string
	chosen  []string
	dialect workload.Dialect

	small, large, repositories, hours, backlog int
	latency                                    time.Duration

	// rows has the results by group.
	rows map[string][]row
}

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) > 1 && os.Args[1] == baselineCommand {
		if err := baseline(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	b := &bench{rows: map[string][]row{}}
	rows := flag.String("rows", strings.Join(groups, ","), "the `groups` of rows to measure")
	tracker := flag.String("tracker", string(workload.JiraCloud), "the tracker of the scale, bugs and webhooks rows: Jira Cloud, Jira Data Center, GitHub, GitLab or Azure Boards")
	timeout := flag.Duration("timeout", 45*time.Minute, "give up after this long")
	flag.IntVar(&b.small, "small", 1000, "findings in the import, repeats, latency and idle rows; the overlap rows have half as many again")
	flag.IntVar(&b.large, "large", 100_000, "findings in the scale and bugs rows, which are compared with a tenth as many; the webhooks rows have that tenth")
	flag.DurationVar(&b.latency, "latency", 50*time.Millisecond, "added to every request of the latency and webhooks rows")
	flag.IntVar(&b.repositories, "repositories", 500, "repositories in the day row")
	flag.IntVar(&b.hours, "hours", 24, "simulated hours in the day row")
	flag.IntVar(&b.backlog, "backlog", 5000, "findings in the backlog row")
	flag.StringVar(&b.binary, "binary", "", "measure this `file`, instead of building one")
	flag.Parse()
	b.chosen, b.dialect = strings.Split(*rows, ","), workload.Dialect(*tracker)
	if flag.NArg() > 0 || !slices.Contains(workload.Dialects, b.dialect) || b.small < 200 || b.large < 1000 ||
		slices.ContainsFunc(b.chosen, func(group string) bool { return !slices.Contains(groups, group) }) {
		fmt.Fprintln(os.Stderr, "bench takes only these flags, with -small at least 200 and -large at least 1000:")
		flag.PrintDefaults()
		os.Exit(2)
	}
	began := time.Now()
	err := b.run(*timeout)
	var all []row
	for _, group := range groups {
		all = append(all, b.rows[group]...)
	}
	fmt.Print(table(all), "\n", machine(), " The run took ", time.Since(began).Round(time.Second), ".\n")
	if err != nil {
		log.Fatal(err)
	}
}

// failure is what check panics with, so that deferred calls stop every process.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (b *bench) run(timeout time.Duration) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if b.dir, err = os.MkdirTemp("", "findingsync-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer func() {
		r := recover()
		if f, ok := r.(failure); ok {
			err = errors.Join(f.error, ctx.Err())
		} else if r != nil {
			panic(r)
		}
	}()
	b.ctx = ctx
	if b.binary == "" {
		b.binary = b.build("cmd/findingsync")
	}
	b.retime = b.build("sync/internal/ledger/retime")
	b.measure()
	return nil
}

// measure runs the chosen groups. An idle cycle can be measured only after the imported tickets have
// left the overlap window, so other rows are measured in between.
func (b *bench) measure() {
	worlds := map[workload.Dialect]*world{}
	for _, dialect := range workload.Dialects {
		if b.wants("import") || b.wants("idle") || b.wants("scale") && dialect == b.dialect {
			w := b.newWorld(dialect, b.small)
			defer w.close()
			worlds[dialect] = w
			b.measureImport(w)
		}
		if b.wants("overlap") {
			b.measureThirdCycle(dialect)
		}
	}
	if b.wants("repeats") {
		b.measureRepeats(workload.JiraCloud)
		b.measureRepeats(workload.GitHub)
	}
	if b.wants("latency") {
		b.measureLatency()
	}
	if b.wants("webhooks") {
		b.measureWebhooks()
	}
	var reference idleCosts
	for _, dialect := range workload.Dialects {
		if b.wants("idle") || b.wants("scale") && dialect == b.dialect {
			costs := b.measureIdle(worlds[dialect])
			if dialect == b.dialect {
				reference = costs
			}
		}
	}
	var large *world
	var tenth []time.Duration
	if b.wants("scale") || b.wants("bugs") {
		large, tenth = b.measureLargeImport()
		defer large.close()
	}
	b.simulate()
	if b.wants("scale") {
		b.measureLargeIdle(large, reference)
	}
	if b.wants("bugs") {
		b.measureQuestions(large, tenth)
	}
}

func (b *bench) wants(group string) bool { return slices.Contains(b.chosen, group) }

func (b *bench) add(group string, r row) {
	if b.wants(group) {
		b.rows[group] = append(b.rows[group], r)
		log.Print(r)
	}
}

func (b *bench) build(pkg string) string {
	path := filepath.Join(b.dir, filepath.Base(pkg))
	b.command("go", "build", "-o", path, module+"/"+pkg)
	return path
}

// command runs a program that is not measured.
func (b *bench) command(name string, args ...string) {
	if out, err := exec.CommandContext(b.ctx, name, args...).CombinedOutput(); err != nil {
		check(fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out))
	}
}

func (b *bench) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
		check(context.Cause(b.ctx))
	}
}
