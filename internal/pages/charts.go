package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

// This file lays out the charts. They are placed in percentages, so that they fill any width while their text
// keeps its size. Those go in SVG attributes, because the pages' policy allows no style attribute.

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share[N int | float64](part, whole N) percent {
	if whole == 0 {
		return 0
	}
	return percent(100 * float64(part) / float64(whole))
}

// tick is a label on an axis.
type tick struct {
	Label string
	At    percent
	// Minor ticks are left out on a narrow screen.
	Minor bool
}

// scale returns ticks at round whole numbers, from zero to a top that is no less than most.
func scale(most float64) (ticks []tick, top int) {
	const maxSteps = 5
	step := 1
	for i := 0; float64(step*maxSteps) < most; i++ {
		step = []int{2, 5, 10}[i%3] * int(math.Pow10(i/3))
	}
	top = step * max(1, int(math.Ceil(most/float64(step))))
	for n := 0; n <= top; n += step {
		ticks = append(ticks, tick{Label: number(n), At: share(n, top)})
	}
	return ticks, top
}

// severitiesIn leaves out the last severity, "unknown", if nothing has it, since most platforms rate every finding.
func severitiesIn(counts map[string]int) []string {
	if last := len(report.Severities) - 1; counts[report.Severities[last]] == 0 {
		return report.Severities[:last]
	}
	return report.Severities
}

// columnChart shows counts by week or month. Series and Periods also make the table that says the same.
type columnChart struct {
	Title, Unit string
	// Series are the names in the legend, which are also the classes that colour the bars.
	Series  []string
	Periods []period
	Bars    []bar
	X, Y    []tick
}

type period struct {
	// Name is in full, and Label is for the axis.
	Name, Label string
	// Counts has one for each series.
	Counts []int
}

type bar struct {
	Series, Tip         string
	X, Y, Width, Height percent
}

func newPeriod(unit, name string, counts ...int) period {
	if month, err := time.Parse("2006-01", name); err == nil && unit == "month" {
		return period{month.Format("January 2006"), month.Format("Jan ’06"), counts}
	}
	monday, _ := time.Parse(time.DateOnly, name)
	return period{"Week of " + date(monday), monday.Format("2 Jan"), counts}
}

func openChart(unit string, groups []report.Group) columnChart {
	seen := map[string]int{}
	for _, g := range groups {
		for severity, n := range g.OpenBySeverity {
			seen[severity] += n
		}
	}
	c := columnChart{Title: "Open bugs by severity", Unit: unit, Series: severitiesIn(seen)}
	for _, g := range groups {
		p := newPeriod(unit, g.Name)
		for _, severity := range c.Series {
			p.Counts = append(p.Counts, g.OpenBySeverity[severity])
		}
		c.Periods = append(c.Periods, p)
	}
	c.layOut(true)
	return c
}

func flowChart(unit string, groups []report.Group) columnChart {
	c := columnChart{Title: "Opened against fixed", Unit: unit, Series: []string{"opened", "fixed"}}
	for _, g := range groups {
		c.Periods = append(c.Periods, newPeriod(unit, g.Name, g.Opened, g.Fixed))
	}
	c.layOut(false)
	return c
}

// layOut places the axes and the bars. A period's bars are on top of each other if stacked is set, and otherwise side by side.
func (c *columnChart) layOut(stacked bool) {
	const maxLabels, maxWidth = 6, 12
	most := 0
	for _, p := range c.Periods {
		sum := 0
		for _, n := range p.Counts {
			sum += n
			if most = max(most, n); stacked {
				most = max(most, sum)
			}
		}
	}
	ticks, top := scale(float64(most))
	for _, t := range ticks {
		c.Y = append(c.Y, tick{Label: t.Label, At: 100 - t.At})
	}
	slot, every := share(1, len(c.Periods)), (len(c.Periods)+maxLabels-1)/maxLabels
	width := min(slot*0.7, maxWidth)
	for i, p := range c.Periods {
		middle, below := slot*(percent(i)+0.5), 0
		// Labels are counted from the right, so that the newest period always has one.
		if back := len(c.Periods) - 1 - i; back%every == 0 {
			c.X = append(c.X, tick{p.Label, middle, len(c.Periods) > 3 && back/every%2 == 1})
		}
		for j, n := range p.Counts {
			b := bar{c.Series[j], fmt.Sprintf("%s: %s %s", p.Name, number(n), c.Series[j]), middle - width/2, 100 - share(below+n, top), width, share(n, top)}
			if stacked {
				below += n
			} else {
				b.Width /= percent(len(p.Counts))
				b.X += b.Width * percent(j)
			}
			if n > 0 {
				c.Bars = append(c.Bars, b)
			}
		}
	}
}

// maxTeams is how many rows a speedChart has.
const maxTeams = 20

// speedChart shows each team's median time to fix beside the time that its deadlines allowed, the slowest first.
type speedChart struct {
	// By is what stands for a team, such as project.
	By   string
	Rows []speedRow
	// More counts the faster teams that are left out.
	More int
	X    []tick
}

type speedRow struct {
	report.Group
	Taken, Allowed percent
	Late           bool
}

func newSpeedChart(by string, groups []report.Group) speedChart {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g report.Group) bool { return g.MedianDaysToFix == nil })
	slices.SortStableFunc(groups, func(a, b report.Group) int { return cmp.Compare(*b.MedianDaysToFix, *a.MedianDaysToFix) })
	c := speedChart{By: by, More: max(0, len(groups)-maxTeams)}
	groups = groups[:len(groups)-c.More]
	allowed := func(g report.Group) float64 { return *cmp.Or(g.MedianDaysAllowed, new(0.0)) }
	most := 0.0
	for _, g := range groups {
		most = max(most, *g.MedianDaysToFix, allowed(g))
	}
	var top int
	c.X, top = scale(most)
	for _, g := range groups {
		c.Rows = append(c.Rows, speedRow{g, share(*g.MedianDaysToFix, float64(top)), share(allowed(g), float64(top)), g.MedianDaysAllowed != nil && *g.MedianDaysToFix > allowed(g)})
	}
	return c
}
