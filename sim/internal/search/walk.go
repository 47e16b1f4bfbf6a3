package search

import (
	"slices"
	"sync"
)

// walkTrees runs the trees of tasks under roots, each worker on a goroutine of its
// own if there are several. A worker runs one task and returns its result and
// its children.
//
// Results reach visit one at a time and in depth-first order, however many
// workers there are. When visit returns false the walk stops, and whatever was
// run ahead is dropped. walkTrees reports whether it visited every task.
func walkTrees[T, R any](roots []T, workers []func(T) (R, []T), visit func(T, R) bool) bool {
	if len(workers) == 1 {
		stack := slices.Clone(roots)
		slices.Reverse(stack)
		return len(descend(stack, workers[0], visit)) == 0
	}
	w := &walk[T, R]{visit: visit}
	w.changed.L = &w.mu
	w.insert(&w.start, roots)
	w.unvisited, w.start.next = w.start.next, nil
	var group sync.WaitGroup
	for _, worker := range workers {
		group.Go(func() { w.work(worker) })
	}
	group.Wait()
	return w.unvisited == nil && w.ahead == 0
}

// descend runs the tasks of a stack, whose top is last, in depth-first order
// until visit returns false. It returns those that are left.
func descend[T, R any](stack []T, run func(T) (R, []T), visit func(T, R) bool) []T {
	for len(stack) > 0 {
		task := stack[len(stack)-1]
		result, children := run(task)
		slices.Reverse(children)
		stack = append(stack[:len(stack)-1], children...)
		if !visit(task, result) {
			break
		}
	}
	return stack
}

// A worker goes down a job's tree for a batch of tasks before it takes the lock
// again. Batches grow with the walk, so that a short one wastes little when it stops.
const (
	maxBatch        = 64
	visitsPerGrowth = 16
)

// maxAhead bounds the results that wait for an earlier task, and so the memory.
const maxAhead = 1 << 14

type walk[T, R any] struct {
	mu             sync.Mutex
	changed        sync.Cond
	visit          func(T, R) bool
	start          job[T, R]  // before every job; heads the list of unfinished ones
	unvisited      *job[T, R] // the first job that has not been visited
	ahead, visited int        // results
	stopped        bool
}

// A job is in two lists, both in depth-first order: all jobs, and unfinished ones.
type job[T, R any] struct {
	task               T
	results            []visited[T, R] // of the task, and of the first of its descendants
	batch              int
	claimed, done      bool
	next               *job[T, R]
	prevOpen, nextOpen *job[T, R]
}

type visited[T, R any] struct {
	task   T
	result R
}

func (w *walk[T, R]) insert(after *job[T, R], tasks []T) {
	for _, task := range tasks {
		j := &job[T, R]{task: task, next: after.next, prevOpen: after, nextOpen: after.nextOpen}
		if j.nextOpen != nil {
			j.nextOpen.prevOpen = j
		}
		after.next, after.nextOpen = j, j
		after = j
	}
}

func (w *walk[T, R]) work(run func(T) (R, []T)) {
	// A worker that ends by runtime.Goexit must not leave the others waiting.
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stopped = true
		w.changed.Broadcast()
	}()
	var left []T
	for j := w.exchange(nil, nil); j != nil; j = w.exchange(j, left) {
		left = descend(append(left[:0], j.task), run, func(task T, result R) bool {
			j.results = append(j.results, visited[T, R]{task, result})
			return len(j.results) < j.batch
		})
		slices.Reverse(left)
	}
}

// exchange hands in a finished job, if any, and claims the earliest one left.
func (w *walk[T, R]) exchange(finished *job[T, R], children []T) *job[T, R] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if finished != nil {
		w.finish(finished, children)
	}
	for !w.stopped && w.unvisited != nil {
		j := w.start.nextOpen
		for j != nil && j.claimed {
			j = j.nextOpen
		}
		if j != nil && (w.ahead < maxAhead || j == w.unvisited) {
			j.claimed, j.batch = true, min(1+w.visited/visitsPerGrowth, maxBatch)
			return j
		}
		w.changed.Wait()
	}
	return nil
}

func (w *walk[T, R]) finish(j *job[T, R], children []T) {
	w.insert(j, children)
	j.prevOpen.nextOpen = j.nextOpen
	if j.nextOpen != nil {
		j.nextOpen.prevOpen = j.prevOpen
	}
	j.done, j.prevOpen, j.nextOpen = true, nil, nil
	w.ahead += len(j.results)
	for !w.stopped && w.unvisited != nil && w.unvisited.done {
		first := w.unvisited
		w.unvisited = first.next
		for i := 0; i < len(first.results) && !w.stopped; i++ {
			w.ahead, w.visited = w.ahead-1, w.visited+1
			w.stopped = !w.visit(first.results[i].task, first.results[i].result)
		}
	}
	w.changed.Broadcast()
}
