package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zone names must work on a machine or image that has no zone files
)

const minutesPerDay = 24 * 60

// Window is the hours in which a retest may start. The zero value is always open.
type Window struct {
	text string
	// days are those on which it opens; hours past midnight belong to the day before.
	days     [7]bool
	from, to int // minutes after midnight
	zone     *time.Location
}

// String returns the window as it was written, or nothing if it is unset.
func (w Window) String() string { return w.text }

// Next returns now if the window is open or unset, and else its next opening.
func (w Window) Next(now time.Time) time.Time {
	if w.zone == nil || w.open(now) {
		return now
	}
	// Stepping by the minute stays correct where daylight saving skips or repeats the opening hour.
	at := now.Truncate(time.Minute)
	for !w.open(at) {
		at = at.Add(time.Minute)
	}
	return at
}

func (w Window) open(at time.Time) bool {
	at = at.In(w.zone)
	minute, day := at.Hour()*60+at.Minute(), at.Weekday()
	if w.from < w.to {
		return w.days[day] && w.from <= minute && minute < w.to
	}
	return w.days[day] && minute >= w.from || w.days[(day+6)%7] && minute < w.to
}

var (
	windowJoint = regexp.MustCompile(`\s*([-–,])\s*`)
	windowHours = regexp.MustCompile(`^(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$`)
	errWindow   = errors.New(`is not a window; write days, hours and a zone like "Mon-Fri 09:00-17:00" or "22:00-06:00 Europe/Berlin"`)
)

func (w *Window) set(text string) error {
	if text == "" {
		return nil
	}
	words := strings.Fields(strings.ReplaceAll(windowJoint.ReplaceAllString(text, "$1"), "–", "-"))
	read := Window{text: text, to: minutesPerDay, zone: time.UTC}
	days, hasDays := parseDays(words[0])
	if hasDays {
		words = words[1:]
	} else {
		days, _ = parseDays("sun-sat")
	}
	read.days = days
	if len(words) > 0 && windowHours.MatchString(words[0]) {
		clock := windowHours.FindStringSubmatch(words[0])
		read.from, read.to = minutes(clock[1], clock[2]), minutes(clock[3], clock[4])
		if read.from >= minutesPerDay || read.to > minutesPerDay {
			return errWindow
		}
		if read.from == read.to {
			return errors.New("opens and closes at the same time; for the whole day write 00:00-24:00")
		}
		words = words[1:]
	} else if !hasDays {
		return errWindow
	}
	if len(words) > 1 {
		return errWindow
	}
	if len(words) == 1 {
		zone, err := time.LoadLocation(words[0])
		if err != nil {
			return errors.New(`ends in something that is neither hours like 09:00-17:00 nor a time zone; name the zone like Europe/Berlin`)
		}
		read.zone = zone
	}
	*w = read
	return nil
}

func minutes(hour, minute string) int {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	return h*60 + m
}

// parseDays reads "Mon-Fri", "Sat,Sun" or "Fri-Mon".
func parseDays(text string) (days [7]bool, ok bool) {
	for span := range strings.SplitSeq(text, ",") {
		first, last, isRange := strings.Cut(span, "-")
		if !isRange {
			last = first
		}
		from, to := weekday(first), weekday(last)
		if from < 0 || to < 0 {
			return days, false
		}
		for day := from; day != to; day = (day + 1) % 7 {
			days[day] = true
		}
		days[to] = true
	}
	return days, true
}

func weekday(name string) time.Weekday {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(name)) {
			return day
		}
	}
	return -1
}
