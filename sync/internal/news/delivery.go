package news

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxAside is how many refused notices may be passed over. Any more, and it is the channel that is at fault.
	maxAside = 20
	// A Retry-After of up to shortPause is waited out, so many times for one message.
	shortPause  = 5 * time.Second
	shortPauses = 3
)

// delivery sends one channel's notices, in order. The cursor moves only after a send, so a crash repeats a message and loses none.
type delivery struct {
	*Courier
	name string
}

// waiting is a line of the audit trail whose notice has not been delivered.
type waiting struct {
	seq uint64
	record.Audit
}

// run goes on until nothing is due, the channel fails or ctx ends. It returns the last failure, or nil.
func (d delivery) run(ctx context.Context, full bool) (failure *report.Failure) {
	if full && !d.change(lift) {
		return nil
	}
	d.recheck(ctx)
	began := cycle.Now()
	var after uint64
	for ctx.Err() == nil {
		s := d.setup() // A reload may change or remove the channel.
		ch := channelNamed(s, d.name)
		next, found := d.next(after, began)
		// Nothing is sent while the state file cannot be written, or each cycle would send the same message.
		if ch == nil || !found || after == 0 && !d.canWrite() {
			break
		}
		after = next.seq
		err := send(ctx, s.Channels[d.name], message(next.Notice, ch.Titles))
		if err == nil {
			s.Log.Info("notified", "channel", d.name, "type", next.Notice.Kind, "id", next.Notice.ID)
			if !d.change(func(tx *ledger.Tx, stored *record.Channel) { d.delivered(tx, stored, next.seq) }) {
				break
			}
			continue
		}
		if err.Fault == notify.Passing {
			err.Remedy += "; delivery is tried again by itself"
		}
		failure = &report.Failure{Subject: plan.ChannelSubject(d.name), Reason: string(plan.ChannelFailing), Detail: err.Detail, Remedy: err.Remedy}
		s.Log.Warn("failed", "subject", failure.Subject, "reason", failure.Reason, "error", failure.Detail, "remedy", failure.Remedy)
		setAside := false
		if !d.change(func(tx *ledger.Tx, stored *record.Channel) { setAside = d.failed(tx, stored, next.seq, err) }) || !setAside {
			break
		}
	}
	return failure
}

// change changes the channel's record, and reports whether that worked. A failure of the state file is the cycles' to report.
func (d delivery) change(change func(*ledger.Tx, *record.Channel)) bool {
	var known bool
	err := ledger.Update(d.store, func(tx *ledger.Tx) {
		var stored record.Channel
		if stored, known = ledger.Channels.Get(tx, d.name); known {
			change(tx, &stored)
			ledger.Channels.Put(tx, d.name, stored)
		}
	})
	return err == nil && known
}

// canWrite tests the state file with a commit.
func (d delivery) canWrite() bool {
	return d.change(func(_ *ledger.Tx, stored *record.Channel) { stored.Tried = cycle.Now() })
}

// lift ends a channel's back-offs. If all its messages were given up, no attempt would clear the failure, so it is forgotten.
func lift(_ *ledger.Tx, stored *record.Channel) {
	stored.Retry.Lift()
	stored.AsideRetry.Lift()
	forgetFailure(stored)
}

// forgetFailure makes a failing channel an untried one, unless a message waits.
func forgetFailure(stored *record.Channel) {
	if stored.Waiting() == 0 && stored.Failure() != nil {
		stored.Retry, stored.AsideRetry, stored.Unproven = nil, nil, true
	}
}

// recheck tests, without sending, a failing channel whose messages were all given up. Otherwise it would fail until its next one.
func (d delivery) recheck(ctx context.Context) {
	var stored record.Channel
	_ = ledger.View(d.store, func(tx *ledger.Tx) { stored, _ = ledger.Channels.Get(tx, d.name) })
	channel, failure := d.setup().Channels[d.name], stored.Failure()
	if channel == nil || failure == nil || stored.Waiting() > 0 || failure.Waiting(cycle.Now()) {
		return
	}
	_, err := channel.Check(ctx)
	if ctx.Err() != nil {
		return
	}
	d.change(func(_ *ledger.Tx, stored *record.Channel) {
		if err == nil {
			forgetFailure(stored)
		} else {
			stored.Retry = plan.ChannelBackOff(failure, failure.Trouble, true, 0, cycle.Now())
		}
	})
}

// next returns the first line after a sequence number that was due when the delivery began, or has come since.
func (d delivery) next(after uint64, began time.Time) (next waiting, found bool) {
	err := ledger.View(d.store, func(tx *ledger.Tx) {
		stored, _ := ledger.Channels.Get(tx, d.name)
		if stored.Retry.Waiting(began) {
			return
		}
		// Once one of those set aside has been tried, so are the others.
		if resumed := slices.Contains(stored.Aside, after); stored.AsideRetry.Waiting(began) && !resumed {
			stored.Aside = nil
		}
		eachWaiting(tx, d.name, stored, func(seq uint64, line record.Audit) bool {
			next, found = waiting{seq, line}, seq > after
			return !found
		})
		if found {
			next.Notice.Events = ledger.NoticeEvents(tx, d.name, next.seq)
		}
	})
	return next, found && err == nil
}

func (d delivery) delivered(tx *ledger.Tx, stored *record.Channel, seq uint64) {
	dequeue(stored, seq)
	ledger.ForgetNotice(tx, d.name, seq)
	stored.Sent, stored.Succeeded, stored.Retry, stored.Unproven = stored.Sent+1, cycle.Now(), nil, false
	if len(stored.Aside) == 0 {
		stored.AsideRetry = nil
	}
}

// failed stores a failure, and gives up what has been tried for too long. It reports whether the line was set aside, so that the next may be sent.
func (d delivery) failed(tx *ledger.Tx, stored *record.Channel, seq uint64, err *notify.Error) (setAside bool) {
	now := cycle.Now()
	trouble := record.Trouble{Reason: string(plan.ChannelFailing), Detail: err.Detail, Remedy: err.Remedy + "; `findingsync once --full` retries without waiting"}
	if setAside = err.Fault == notify.Refused && (seq <= stored.Cursor || len(stored.Aside) < maxAside); setAside {
		dequeue(stored, seq)
		stored.Aside, stored.Retry = append(stored.Aside, seq), nil
		slices.Sort(stored.Aside)
		stored.AsideRetry = plan.ChannelBackOff(stored.AsideRetry, trouble, true, err.RetryAfter, now)
	} else {
		stored.Retry = plan.ChannelBackOff(stored.Retry, trouble, err.Fault != notify.Passing, err.RetryAfter, now)
	}
	var expired []uint64
	eachWaiting(tx, d.name, *stored, func(other uint64, line record.Audit) bool {
		tooOld := now.Sub(line.At) > plan.GiveUpAfter && (!setAside || other <= seq)
		if tooOld {
			expired = append(expired, other)
		}
		return tooOld
	})
	for _, seq := range expired {
		dequeue(stored, seq)
		ledger.ForgetNotice(tx, d.name, seq)
	}
	if stored.Dropped += len(expired); len(expired) > 0 {
		d.setup().Log.Warn("messages were given up after three days", "channel", d.name, "messages", len(expired))
	}
	return setAside
}

// send waits out a short Retry-After. It lets a message in flight finish, even if ctx ends.
func send(ctx context.Context, channel notify.Channel, m notify.Message) *notify.Error {
	for pauses := 0; ; pauses++ {
		failure, _ := errors.AsType[*notify.Error](channel.Send(context.WithoutCancel(ctx), m))
		if failure == nil || failure.RetryAfter <= 0 || failure.RetryAfter > shortPause || pauses == shortPauses {
			return failure
		}
		select {
		case <-time.After(failure.RetryAfter):
		case <-ctx.Done():
			return failure
		}
	}
}

// message returns a notice for sending. Titles may have been turned off since it was written.
func message(n *record.Notice, titles bool) notify.Message {
	m := notify.Message{ID: n.ID, Type: n.Kind, At: n.At, Counts: n.Counts, Backlog: n.Backlog}
	for _, e := range n.Events {
		item := notify.Item{Event: e.Kind, Until: e.Until, Reason: e.Reason, Subject: e.Subject}
		_ = json.Unmarshal([]byte(cmp.Or(e.Row, "{}")), &item.Bug) // We encoded it, and the state file has checksums.
		if !titles {
			item.Bug.Title = ""
		}
		m.Items = append(m.Items, item)
	}
	return m
}
