// Package judges is a module of tests in which the vendors' own Go libraries judge our simulators and
// what we send. It is a module of its own so that those libraries stay out of the product's dependencies.
package judges
