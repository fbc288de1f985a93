package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// apiToken may read from the daemons that the benchmark starts.
const apiToken = "the-token-of-the-benchmark"

// questions are what the bugs rows ask. An answer must have its part, so that a quick "cannot tell" is not measured.
var questions = []struct {
	work, path, part string
	limit            time.Duration
}{
	{"A page of the list", "bugs?limit=50", `"title"`, 200 * time.Millisecond},
	{"The gate for one host", "gate?target=app0.shop.example", `"blocked"`, 200 * time.Millisecond},
	{"The gate for all hosts", "gate?project=Storefront", `"blocked"`, 200 * time.Millisecond},
	{"The report by month", "report?by=month", `"name"`, 2 * time.Second},
}

// measureQuestions returns the median time of each question. Tenth has those for a tenth of the findings, or is nil if these are they.
func (b *bench) measureQuestions(w *world, tenth []time.Duration) (medians []time.Duration) {
	d := w.startDaemon()
	defer d.stop()
	for i, q := range questions {
		var times []time.Duration
		cpu := d.cpu()
		for range samples {
			began := time.Now()
			if answer := d.get("/api/v1/" + q.path); !strings.Contains(answer, q.part) {
				check(fmt.Errorf("the answer to %s lacks %s: %.200s", q.path, q.part, answer))
			}
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		r := row{Work: fmt.Sprintf("%s, %s findings", q.work, count(len(w.Findings))), cost: cost{Wall: times[samples/2], CPU: (d.cpu() - cpu) / samples}}
		if tenth != nil {
			growth := ratio(r.Wall, tenth[i])
			r.Target = fmt.Sprintf("under %s; at most 12 times the time of a tenth", duration(q.limit))
			r.Result, r.Met = fmt.Sprintf("%.1f times", growth), r.Wall < q.limit && growth <= 12
		}
		b.add("bugs", r)
		medians = append(medians, r.Wall)
	}
	return medians
}
