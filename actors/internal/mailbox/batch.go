package mailbox

// A batch is one message that stands for a run of requests. It waits in the mailbox,
// where its sender may add to it, and arrives just before the actor's next message.
// So it suits only requests that make no difference to anyone until then.

// AllowBatch lets a batch follow the message that has just arrived, unless deliveries are chosen or traced.
func (p *Post) AllowBatch(to *Mailbox) { to.takesBatch = p.idle() }

// Batch reports whether the mailbox still takes a batch. If so, that is the one which it will deliver.
func (p *Post) Batch(to *Mailbox, batch any) bool {
	if !to.takesBatch || !p.idle() {
		return false
	}
	to.batch = batch
	return true
}

// DropBatch forgets the batch of an actor that is recycled.
func (m *Mailbox) DropBatch() { m.takesBatch, m.batch = false, nil }

func (m *Mailbox) closeBatch() {
	batch := m.batch
	m.DropBatch()
	if batch != nil {
		m.invoker.InvokeUserMessage(batch)
	}
}
