package ledger

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file stores what notifications need. None of it is written while the config has no channel.

const (
	// Channels has a record for each channel, by name.
	Channels Shelf[record.Channel] = "news.channels"
	// Told has the keys of the events that have been dealt with: see plan.NewsCase. None may be dropped, since each
	// look at a bug derives its events anew from its whole history. It grows with that history, and not with time.
	Told Shelf[bool] = "news.told"

	news Shelf[record.News] = "news"
	// noticeEvents has the events of the notices that wait, by noticeKey. The audit trail is never trimmed, and they are most of a notice's size.
	noticeEvents Shelf[[]record.Event] = "news.events"
	// newsDueTable lists bugs by when they are next to be looked at for events.
	newsDueTable = "news.due"
)

// News returns the only record of its table, if there is one.
func News(tx *Tx) (record.News, bool) { return news.Get(tx, string(news)) }

// PutNews stores that record.
func PutNews(tx *Tx, n record.News) { news.Put(tx, string(news), n) }

// DeleteNews removes it.
func DeleteNews(tx *Tx) { news.Delete(tx, string(news)) }

// MarkNewsDue has a bug looked at for events from a time on. The zero time is at once.
func MarkNewsDue(tx *Tx, bug uint64, at time.Time) {
	tx.addEntry(entry{newsDueTable, timeKey(at)}, bug)
}

// TakeNewsDue returns up to limit of the bugs that are due by now, and removes their marks. One may come twice.
func TakeNewsDue(tx *Tx, now time.Time, limit int) (bugs []uint64) {
	var keys []string
	end := timeKey(now.Add(time.Microsecond))
	tx.tx.Scan(newsDueTable, nil, nil, func(key, _ []byte) bool {
		if string(key) >= end {
			return false
		}
		keys, bugs = append(keys, string(key)), append(bugs, binary.BigEndian.Uint64(key[len(key)-8:]))
		return len(keys) < limit
	})
	for _, key := range keys {
		tx.delete(newsDueTable, []byte(key))
	}
	return bugs
}

// LastLine returns the sequence number of the audit trail's last line.
func LastLine(tx *Tx) uint64 { return tx.tx.Sequence(auditTable) }

// noticeKey has a separator that no channel's name can have.
func noticeKey(channel string, seq uint64) string {
	return channel + "\n" + strconv.FormatUint(seq, 10)
}

// AuditNotice appends a line with a notice to the audit trail. The notice's events are stored apart, until ForgetNotice.
func AuditNotice(tx *Tx, line record.Audit, notice record.Notice) {
	events := notice.Events
	notice.Events, line.Notice = nil, &notice
	tx.Audit(line)
	noticeEvents.Put(tx, noticeKey(notice.Channel, LastLine(tx)), events)
}

// NoticeEvents returns the events of the notice in a line of the audit trail.
func NoticeEvents(tx *Tx, channel string, seq uint64) []record.Event {
	events, _ := noticeEvents.Get(tx, noticeKey(channel, seq))
	return events
}

// ForgetNotice removes the events of a notice that has been delivered or given up. Its line stays.
func ForgetNotice(tx *Tx, channel string, seq uint64) {
	noticeEvents.Delete(tx, noticeKey(channel, seq))
}

// DeleteChannel removes a channel's record, and the events of the notices that wait for it.
func DeleteChannel(tx *Tx, channel string) {
	Channels.Delete(tx, channel)
	for key := range noticeEvents.All(tx, channel+"\n") {
		noticeEvents.Delete(tx, key)
	}
}

// Notices visits a channel's lines of the audit trail after a sequence number, until visit returns false.
func Notices(tx *Tx, channel string, after uint64, visit func(seq uint64, line record.Audit) bool) {
	tx.Trail(after, []string{`"notice":`}, func(seq uint64, line record.Audit) bool {
		return line.Notice == nil || line.Notice.Channel != channel || visit(seq, line)
	})
}
