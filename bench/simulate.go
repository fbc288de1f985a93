package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// simulate has a test of this package make a row at full size. Only a test can have a virtual clock.
func (b *bench) simulate(group, test string) {
	binary, result := filepath.Join(b.dir, "bench.test"), filepath.Join(b.dir, group+".json")
	b.command("go", "test", "-c", "-o", binary, module+"/bench")
	used := b.start(binary, "-test.run=^"+test+"$", "-row="+result,
		fmt.Sprint("-repositories=", b.repositories), fmt.Sprint("-hours=", b.hours), fmt.Sprint("-backlog=", b.backlog)).wait()
	data, err := os.ReadFile(result)
	check(err)
	var r row
	check(json.Unmarshal(data, &r))
	r.Wall, r.CPU, r.Heap, r.RSS = used.Wall, used.CPU, used.Heap, used.RSS
	b.add(group, r)
}
