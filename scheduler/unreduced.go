package scheduler

// Unreduced returns the explorer that runs every interleaving. It assumes
// nothing about which steps commute, and is what [DPOR] is tested against.
func Unreduced() Explorer { return new(unreduced) }

// Here a move is one call of Pick or Choose, and its choice is an index.
type unreduced struct {
	log      Log
	branch   *Branch
	moves    []move
	planned  int
	diverged *Divergence
}

func (u *unreduced) Begin(b *Branch) *Log {
	u.log.Reset()
	u.branch, u.diverged = b, nil
	u.moves = u.moves[:0]
	if b.parent != nil {
		u.moves = b.moves.first(b.cut+1, u.moves)
		u.moves[b.cut].choice = int32(b.alternative)
	}
	u.planned = 0
	return &u.log
}

func (u *unreduced) Pick(enabled *Enabled) int { return u.Choose(enabled.Len()) }

func (u *unreduced) Choose(n int) int {
	if n == 1 {
		return 0
	}
	if u.planned == len(u.moves) {
		u.moves = append(u.moves, move{choices: int32(n)})
	}
	m := u.moves[u.planned]
	u.planned++
	if int(m.choices) == n {
		return int(m.choice)
	}
	if u.diverged == nil {
		u.diverged = &Divergence{max(len(u.log.steps)-1, 0)}
	}
	return 0
}

func (u *unreduced) End() ([]*Branch, error) {
	if u.diverged == nil && u.planned < len(u.moves) {
		u.diverged = &Divergence{len(u.log.steps)}
	}
	if u.diverged != nil {
		return nil, u.diverged
	}
	first := 0
	if u.branch.parent != nil {
		first = u.branch.cut + 1
	}
	var children []*Branch
	for cut := len(u.moves) - 1; cut >= first; cut-- {
		for alternative := 1; alternative < int(u.moves[cut].choices); alternative++ {
			children = append(children, &Branch{cut: cut, alternative: alternative})
		}
	}
	return adopt(u.branch, children, u.moves), nil
}
