package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"slices"
)

// This file reads bbolt's pages with every offset checked. bbolt's own reader
// and its Check trust the file, and on a damaged one they end the process.

const (
	// formatTable is empty, and has the format's version as its sequence.
	formatTable   = "\x00findingsync"
	formatVersion = 1
)

// The layout of a bbolt file.
const (
	pageSize     = 4096
	boltMagic    = 0xED0CDAED
	boltVersion  = 2
	headerSize   = 16 // of a page, of an element in it, and of a bucket
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketEntry  = 0x01
	noFreelist   = 1<<64 - 1
	deepestTree  = 64
)

var order = binary.NativeEndian

// image is the state file as of one commit, while it is being checked.
type image struct {
	file *os.File
	// claimed marks the pages seen so far. Each page must be used, or listed as free, exactly once.
	claimed []bool
	tables  []storedTable
}

type storedTable struct {
	name   string
	bucket []byte // root page, sequence, and with a root of zero the page itself
}

type meta struct{ root, freelist, pages, txid uint64 }

// inspect checks what bbolt reads on opening, and the format. Its cost does not depend on the number of records.
func inspect(file *os.File) (*image, error) {
	m, err := readMeta(file)
	if err != nil {
		return nil, err
	}
	im := &image{file: file, claimed: make([]bool, m.pages)}
	im.claimed[0], im.claimed[1] = true, true
	err = im.walk(m.root, nil, nil, 0, func(flags uint32, key, value []byte) error {
		if flags != bucketEntry || !isBucket(value) {
			return damage("the list of tables makes no sense")
		}
		im.tables = append(im.tables, storedTable{string(key), value})
		return nil
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(im.tables, func(t storedTable) bool { return t.name == formatTable })
	if i < 0 {
		return nil, errForeign
	}
	if version := order.Uint64(im.tables[i].bucket[8:]); version > formatVersion {
		return nil, newerFormat(version)
	} else if version == 0 || m.freelist == noFreelist {
		return nil, errForeign
	}
	return im, im.claimFree(m.freelist)
}

// isBucket reports whether value is a sound bucket. An inline page must have no id, or bbolt would free that page at the next write.
func isBucket(value []byte) bool {
	return len(value) >= headerSize && order.Uint64(value) != 0 ||
		len(value) >= 2*headerSize && order.Uint64(value[headerSize:]) == 0
}

// readMeta returns the newer of the two headers. Both must be sound, because bbolt
// would fall back to the older one, and silently lose a commit.
func readMeta(file *os.File) (meta, error) {
	info, err := file.Stat()
	if err != nil {
		return meta{}, err
	}
	head := make([]byte, 2*pageSize)
	if _, err := file.ReadAt(head[:min(info.Size(), 2*pageSize)], 0); err != nil {
		return meta{}, err
	}
	first, second := head[headerSize:], head[pageSize+headerSize:]
	switch {
	case info.Size() == 0:
		return meta{}, damage("it is empty")
	case len(bytes.TrimLeft(head, "\x00")) == 0:
		return meta{}, damage("it starts with zeros in place of its headers")
	case order.Uint32(first) != boltMagic && order.Uint32(second) != boltMagic:
		return meta{}, errForeign
	case info.Size() < 2*pageSize:
		return meta{}, damage("it is cut short")
	}
	var newest meta
	for _, b := range [][]byte{first, second} {
		if !soundHeader(b) {
			return meta{}, damage("a header's checksum is wrong")
		}
		if order.Uint32(b[4:]) != boltVersion || order.Uint32(b[8:]) != pageSize {
			return meta{}, errForeign
		}
		if m := (meta{order.Uint64(b[16:]), order.Uint64(b[32:]), order.Uint64(b[40:]), order.Uint64(b[48:])}); m.txid >= newest.txid {
			newest = m
		}
	}
	if newest.pages < 2 || newest.pages > uint64(info.Size())/pageSize {
		return meta{}, damagef("it is cut short, at %d of %d bytes", info.Size(), newest.pages*pageSize)
	}
	return newest, nil
}

func soundHeader(b []byte) bool {
	sum := fnv.New64a()
	sum.Write(b[:56])
	return sum.Sum64() == order.Uint64(b[56:])
}

// checkHeaders fails if bbolt would panic, or go back to an older commit, on starting a transaction. A
// reader is content with one sound header, because a commit may be writing the other at this moment.
func checkHeaders(file *os.File, writable bool) error {
	if writable {
		_, err := readMeta(file)
		if errors.Is(err, errForeign) {
			return damage("its headers were overwritten while in use")
		}
		return err
	}
	var header [64]byte
	for _, page := range []int64{1, 0} {
		switch _, err := file.ReadAt(header[:], page*pageSize+headerSize); {
		case errors.Is(err, io.EOF):
			return damage("it was cut short while in use")
		case err != nil || soundHeader(header[:]):
			return err
		}
	}
	return damage("its headers were overwritten while in use")
}

func (im *image) claim(id uint64) error {
	if id >= uint64(len(im.claimed)) || im.claimed[id] {
		return damagef("page %d is out of range or has two owners", id)
	}
	im.claimed[id] = true
	return nil
}

// page claims and reads a page, with those that it overflows into.
func (im *image) page(id uint64) ([]byte, error) {
	if err := im.claim(id); err != nil {
		return nil, err
	}
	page := make([]byte, pageSize)
	if _, err := im.file.ReadAt(page, int64(id)*pageSize); err != nil {
		return nil, err
	}
	if order.Uint64(page) != id {
		return nil, damagef("page %d was overwritten", id)
	}
	overflow := uint64(order.Uint32(page[12:]))
	for i := range overflow {
		if err := im.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, overflow*pageSize)...)
	_, err := im.file.ReadAt(page[pageSize:], int64(id+1)*pageSize)
	return page, err
}

func (im *image) claimFree(id uint64) error {
	page, err := im.page(id)
	if err != nil {
		return err
	}
	count, ids := uint64(order.Uint16(page[10:])), page[headerSize:]
	if count == 0xFFFF {
		count, ids = order.Uint64(ids), ids[8:]
	}
	if order.Uint16(page[8:]) != freelistPage || count > uint64(len(ids))/8 {
		return damage("the list of free pages makes no sense")
	}
	for i := range count {
		if err := im.claim(order.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}

type visitor func(flags uint32, key, value []byte) error

// walk visits the records below a page, whose keys must start with low itself and stay under high.
func (im *image) walk(id uint64, low, high []byte, depth int, visit visitor) error {
	page, err := im.page(id)
	if err != nil {
		return err
	}
	return im.walkPage(page, low, high, depth, visit)
}

func (im *image) walkPage(page, low, high []byte, depth int, visit visitor) error {
	entries, ok := entriesOf(page)
	if !ok || depth > deepestTree {
		return damage("a page makes no sense")
	}
	for i, e := range entries {
		next := high
		if i+1 < len(entries) {
			next = entries[i+1].key
		}
		var err error
		switch {
		case i == 0 && low != nil && !bytes.Equal(e.key, low), next != nil && bytes.Compare(e.key, next) >= 0:
			err = damage("keys are out of order")
		case e.value == nil:
			err = im.walk(e.child, e.key, next, depth+1, visit)
		default:
			err = visit(e.flags, e.key, e.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entry is an element of a leaf, or, with a nil value, of a branch.
type entry struct {
	key, value []byte
	flags      uint32
	child      uint64
}

func entriesOf(page []byte) ([]entry, bool) {
	if len(page) < headerSize {
		return nil, false
	}
	kind, count := order.Uint16(page[8:]), int(order.Uint16(page[10:]))
	if kind != leafPage && (kind != branchPage || count == 0) || headerSize*(1+count) > len(page) {
		return nil, false
	}
	if count == 0 {
		return nil, len(bytes.TrimLeft(page[headerSize:], "\x00")) == 0
	}
	entries := make([]entry, count)
	for i := range entries {
		element := page[headerSize*(1+i):]
		field := func(n int) uint64 { return uint64(order.Uint32(element[4*n:])) }
		at, keySize, valueSize := field(0), field(1), uint64(0)
		if kind == leafPage {
			at, keySize, valueSize = field(1), field(2), field(3)
		}
		// The data starts right after the elements, so a wrong count shows here.
		if at+keySize+valueSize > uint64(len(element)) || i == 0 && at != uint64(count)*headerSize {
			return nil, false
		}
		entries[i].key = element[at:][:keySize]
		if kind == leafPage {
			entries[i].flags, entries[i].value = order.Uint32(element), element[at+keySize:][:valueSize]
		} else {
			entries[i].child = order.Uint64(element[8:])
		}
	}
	return entries, true
}

// verify reads every record, and accounts for every page.
func (im *image) verify() error {
	for _, t := range im.tables {
		visit := func(flags uint32, key, stored []byte) error {
			if _, ok := stripChecksum(t.name, key, stored); !ok || flags != 0 {
				return damagef("a record of table %q has a wrong checksum", t.name)
			}
			return nil
		}
		var err error
		if root := order.Uint64(t.bucket); root != 0 {
			err = im.walk(root, nil, nil, 0, visit)
		} else {
			err = im.walkPage(t.bucket[headerSize:], nil, nil, 0, visit)
		}
		if err != nil {
			return err
		}
	}
	if id := slices.Index(im.claimed, false); id >= 0 {
		return damagef("page %d is neither in use nor free", id)
	}
	return nil
}
