/* How a cancelled notifier's cell is given back and used again while a thread still signals it:
 * core/cell_ring.hpp and core/notifier_cells.hpp. Each statement is one atomic access, and each BREAK_ macro puts
 * in one fault that the check must find. */

#define SIGNALLED 1
#define RINGING 2
#define BITS 3
#define FIRST 4           /* the generation of the notifier that is cancelled */

byte state = FIRST;       /* a generation above the two bits */
bit in_bell = 0;
bit retired = 0;
bit serves_another = 0;   /* which nothing signals */

active [2] proctype signaller() {
  byte old;
  do
  :: old = state;
     if
     :: (old & ~BITS) != FIRST -> break
     :: else
     fi;
     if
     :: atomic { state == old -> state = old | BITS };
        if
        :: !(old & RINGING) -> atomic { assert(!in_bell && !retired); in_bell = 1 }
        :: else
        fi
     :: atomic { state != old -> skip }
     fi
  :: break
  od
}

inline renew() {
  atomic { state = ((state | BITS) + 1) | (state & RINGING); seen = state }
}

inline deliver() {
  in_bell = 0;
  atomic { assert(!retired && !(serves_another && (state & SIGNALLED))); state = state & ~BITS }
}

active proctype loop() {
  byte seen, sweeps;
  do
  :: in_bell -> deliver()
  :: sweeps < 3 ->
     sweeps++;
#ifdef BREAK_RETIRE_WITHOUT_RENEWING
     seen = state;
#else
     renew();
#endif
#ifdef BREAK_RETIRE_WHILE_RINGING
     break
#else
     if
     :: !(seen & RINGING) -> break
     :: else
     fi
#endif
  :: sweeps == 3 -> goto done
  od;
  retired = 1;
  state = 0;              /* its page is discarded */
#ifndef BREAK_RESTART_FROM_ZERO
  state = seen & ~BITS;
#endif
  retired = 0;
  renew();
  serves_another = 1;
  do
  :: in_bell -> deliver()
  :: break
  od;
done:
  skip
}
