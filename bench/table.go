package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// cost is what some work took. A zero time or size was not measured.
type cost struct {
	Platform, Tracker, Writes int
	Wall, CPU                 time.Duration
	// Heap, RSS and State are in bytes.
	Heap, RSS, State int64
}

// row is a line of the table.
type row struct {
	Work string
	cost
	// Target is empty in a row that is only for comparison. Result has the figures that the columns lack.
	Target, Result string
	Met            bool
}

func (r row) String() string {
	result := r.Result
	switch {
	case r.Target == "":
	case r.Met:
		result = strings.TrimSuffix("met: "+result, ": ")
	default:
		result = strings.TrimSuffix("**missed**: "+result, ": ")
	}
	cells := []string{
		r.Work, count(r.Platform), fmt.Sprintf("%s (%s)", count(r.Tracker), count(r.Writes)), duration(r.Wall), duration(r.CPU),
		megabytes(r.Heap), megabytes(r.RSS), megabytes(r.State), r.Target, result,
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

func table(rows []row) string {
	text := "| Work | Platform requests | Tracker requests (writes) | Wall | CPU | Heap MB | RSS MB | State MB | Target | Result |\n" +
		"|---|--:|--:|--:|--:|--:|--:|--:|---|---|\n"
	for _, r := range rows {
		text += r.String() + "\n"
	}
	return text
}

func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

const megabyte = 1e6

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return count(int((bytes + megabyte/2) / megabyte))
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

func machine() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // without it, the architecture stands in for the model
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	return fmt.Sprintf("Measured on %d cores (%s) with %s GB of memory, %s, %s.",
		runtime.NumCPU(), model, count(int(procBytes("/proc/meminfo", "MemTotal")>>30)+1), runtime.GOOS, runtime.Version())
}
