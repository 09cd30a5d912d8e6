package collective

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var letter = Message{Key: 1, From: 0, To: 1}

// Even an abort does not let the producer free memory that the consumer is reading.
func TestTheProducerWaitsForTheRelease(t *testing.T) {
	for _, cause := range []error{nil, errors.New("broken")} {
		synctest.Test(t, func(t *testing.T) {
			r, data, outcome := newRendezvous(2, time.Hour), []byte("data"), make(chan error, 1)
			offer, err := r.Offer(letter, data)
			require.NoError(t, err)
			go func() { outcome <- offer.Wait(t.Context()) }()
			delivery, err := r.Take(t.Context(), letter, nil)
			require.NoError(t, err)
			assert.Same(t, &data[0], &delivery.Bytes()[0])
			if cause != nil {
				r.Abort(cause)
			}
			synctest.Wait()
			require.Empty(t, outcome)
			delivery.Release()
			assert.Equal(t, cause, <-outcome)
		})
	}
}

func TestASecondProducerOrConsumerIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, other, cause := newRendezvous(2, time.Hour), Message{Key: 2, From: 0, To: 1}, errors.New("broken")
		offer, err := r.Offer(letter, nil)
		require.NoError(t, err)
		_, err = r.Offer(letter, nil)
		require.ErrorIs(t, err, ErrDuplicate)

		go func() {
			_, err := r.Take(t.Context(), other, nil)
			assert.Equal(t, cause, err)
		}()
		synctest.Wait()
		_, err = r.Take(t.Context(), other, nil)
		require.ErrorIs(t, err, ErrDuplicate)

		r.Abort(cause)
		assert.Equal(t, cause, offer.Wait(t.Context()))
		_, err = r.Take(t.Context(), letter, nil)
		assert.Equal(t, cause, err, "an offer that has been given up is not delivered")
	})
}
