package ledger

import (
	"reflect"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// asStored makes json/v2, which decodes about twice as fast, read what encoding/json has written.
var asStored = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// decodeCache keeps recently decoded records. A cycle reads the same few
// again and again, and copying one is several times quicker than decoding it.
// Records are looked up by their stored bytes, so the cache is never out of date.
type decodeCache struct {
	mu      sync.Mutex
	records map[cacheKey]reflect.Value
	bytes   int // the stored size of records
}

// maxCachedBytes is the size at which the cache is emptied.
const maxCachedBytes = 1 << 20

type cacheKey struct {
	as   reflect.Type
	data string
}

// recentRecords serves all stores, since the same bytes decode the same in any of them.
var recentRecords = decodeCache{records: map[cacheKey]reflect.Value{}}

// decode is like json.Unmarshal for a stored record. The caller may change the result.
func (c *decodeCache) decode(data []byte, into any) error {
	target := reflect.ValueOf(into).Elem()
	c.mu.Lock()
	record, known := c.records[cacheKey{target.Type(), string(data)}] // Written in place, the key is not allocated.
	c.mu.Unlock()
	if !known {
		record = reflect.New(target.Type()).Elem()
		if err := jsonv2.Unmarshal(expandNames(data), record.Addr().Interface(), asStored); err != nil {
			return err
		}
		c.mu.Lock()
		c.bytes += len(data)
		if c.bytes > maxCachedBytes {
			c.records, c.bytes = map[cacheKey]reflect.Value{}, len(data)
		}
		c.records[cacheKey{target.Type(), string(data)}] = record
		c.mu.Unlock()
	}
	target.Set(record)
	unshare(target)
	return nil
}

// unshare replaces the pointers, slices and maps under v with deep copies.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, i := range sharingFields(v.Type()) {
			unshare(v.Field(i))
		}
	case !v.CanSet():
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(copyOf(v.Elem()).Addr())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(copyOf(v.Elem()))
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		if !mayShare(v.Type().Elem()) {
			return
		}
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			entries.SetMapIndex(entry.Key(), copyOf(entry.Value()))
		}
		v.Set(entries)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	unshare(own)
	return own
}

// mayShare reports whether a plain copy of a value of a type can have parts that unshare must replace.
func mayShare(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return len(sharingFields(t)) > 0
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Array, reflect.Map:
		return true
	}
	return false
}

// sharingFieldsByType has the results of sharingFields.
var sharingFieldsByType sync.Map

// sharingFields returns the positions of the fields of a struct that unshare must visit. Most are texts and times, which it can skip.
func sharingFields(t reflect.Type) (positions []int) {
	if known, ok := sharingFieldsByType.Load(t); ok {
		return known.([]int)
	}
	for i := range t.NumField() {
		if field := t.Field(i); (field.IsExported() || field.Anonymous) && mayShare(field.Type) {
			positions = append(positions, i)
		}
	}
	sharingFieldsByType.Store(t, positions)
	return positions
}
